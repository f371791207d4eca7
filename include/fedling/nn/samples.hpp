#pragma once

#include <cstdint>
#include <span>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// One row, scaled and ready for the model.
struct Sample {
    std::span<const float> features;
    /// One value for each of the model's outputs. Left empty, `label` stands for them: one-hot
    /// or, for a model with a single output, 0 or 1.
    std::span<const float> targets;
    std::uint32_t label = 0;
};

/// Where samples come from: memory, flash or a sensor.
class SampleSource {
public:
    [[nodiscard]] virtual std::uint32_t size() const noexcept = 0;

    /// Returns a row below `size()`. Its spans point at storage that outlives the pass over the
    /// data, or into `scratch`, which has room for the features and then the targets.
    [[nodiscard]] virtual Sample read(std::uint32_t row,
                                      std::span<float> scratch) const noexcept = 0;

    /// Where a row's features are stored, if in memory, so that they can be fetched into the cache
    /// ahead of time. Shuffled rows come in an order that no processor foresees.
    [[nodiscard]] virtual Bytes storage_of(std::uint32_t /*row*/) const noexcept { return {}; }

protected:
    ~SampleSource() = default;  // A virtual one would link operator delete into firmware.
};

/// Samples in row-major arrays, which are borrowed.
class ArraySource final : public SampleSource {
public:
    /// For classification: a label for each row of `features`.
    ArraySource(std::span<const float> features, std::span<const std::uint32_t> labels) noexcept;
    /// For regression: `rows` rows each of features and of targets.
    ArraySource(std::uint32_t rows, std::span<const float> features,
                std::span<const float> targets) noexcept;

    [[nodiscard]] std::uint32_t size() const noexcept override { return rows_; }
    [[nodiscard]] Sample read(std::uint32_t row, std::span<float> scratch) const noexcept override;
    [[nodiscard]] Bytes storage_of(std::uint32_t row) const noexcept override {
        return std::as_bytes(read(row, {}).features);
    }

private:
    std::uint32_t rows_;
    std::uint32_t feature_count_;
    std::uint32_t target_count_ = 0;
    const float* features_;
    const float* targets_ = nullptr;
    const std::uint32_t* labels_ = nullptr;
};

}  // namespace fedling
