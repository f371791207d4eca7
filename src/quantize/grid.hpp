#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "c_api/fixed_layers.hpp"

namespace fedling::fixed {

/// The numbers `scale * (value - zero)`, for each value in a range.
struct Grid {
    Range range{FEDLING_FIXED_MOST_BITS};
    double scale = 1;
    std::int32_t zero = 0;

    /// The nearest value.
    [[nodiscard]] std::int16_t value_of(double number) const noexcept {
        const double steps = number / scale + (zero - range.lowest) + 0.5;
        // This order also takes a NaN to the lowest value.
        const double inside = std::min(std::max(0.0, steps), 1.0 * (range.highest - range.lowest));
        return static_cast<std::int16_t>(static_cast<std::int32_t>(inside) + range.lowest);
    }
    [[nodiscard]] double number_of(std::int32_t value) const noexcept {
        return scale * (value - zero);
    }
    [[nodiscard]] float nearest(float number) const noexcept {
        return static_cast<float>(number_of(value_of(number)));
    }
    /// The least and the greatest number that round to a value without saturating.
    [[nodiscard]] std::array<float, 2> reach() const noexcept {
        return {static_cast<float>(number_of(range.lowest) - scale / 2),
                static_cast<float>(number_of(range.highest) + scale / 2)};
    }
};

/// How an activation's values are spread. It is shown them twice: to find their span, and then to
/// count them.
class Distribution {
public:
    void span(std::span<const float> values) noexcept;
    void count(std::span<const float> values) noexcept;
    [[nodiscard]] bool is_finite() const noexcept { return is_finite_; }

    /// The grid with the least squared error, of rounding and of saturation together.
    [[nodiscard]] Grid best_grid(int bits) const noexcept;

private:
    [[nodiscard]] double error_of(double low, double high, int bits) const noexcept;

    float lowest_ = 0;
    float highest_ = 0;
    bool is_finite_ = true;
    std::array<std::uint64_t, 1024> counts_{};
};

/// The grid about 0 with the least squared error for one channel's weights. It leaves out the
/// lowest value, so that a weight can be negated.
[[nodiscard]] Grid weight_grid(std::span<const float> weights, int bits, double least_scale);

}  // namespace fedling::fixed
