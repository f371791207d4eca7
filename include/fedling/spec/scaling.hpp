#pragma once

#include <cstdint>

namespace fedling {

/// Maps a raw value to the one that the model sees.
struct Scaling {
    float offset = 0;
    float factor = 1;

    [[nodiscard]] constexpr float apply(float raw) const noexcept {
        return (raw - offset) * factor;
    }
    [[nodiscard]] constexpr float undo(float scaled) const noexcept {
        return scaled / factor + offset;
    }

    bool operator==(const Scaling&) const = default;
};

/// The count, mean and summed squared deviation of one column: all that workers must pool in
/// order to standardise it.
struct Moments {
    std::uint64_t count = 0;
    double mean = 0;
    double m2 = 0;

    void add(double value) noexcept { merge({.count = 1, .mean = value}); }

    /// Rounding depends on the order, so pool in a fixed one.
    void merge(const Moments& other) noexcept;

    /// The scaling to zero mean and unit variance. A constant column is only centred.
    [[nodiscard]] Scaling standardization() const noexcept;

    bool operator==(const Moments&) const = default;
};

}  // namespace fedling
