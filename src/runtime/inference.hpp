#pragma once

#include <cstdint>
#include <functional>

#include <fedling/formats/model_file.hpp>
#include <fedling/nn/predictor.hpp>

namespace fedling {

/// A run of another source's rows.
class RowRange final : public SampleSource {
public:
    RowRange(const SampleSource& samples, std::uint32_t first, std::uint32_t count) noexcept
        : samples_(samples), first_(first), count_(count) {}

    [[nodiscard]] std::uint32_t first() const noexcept { return first_; }
    [[nodiscard]] std::uint32_t size() const noexcept override { return count_; }
    [[nodiscard]] Sample read(std::uint32_t row, std::span<float> scratch) const noexcept override {
        return samples_.read(first_ + row, scratch);
    }

private:
    const SampleSource& samples_;
    std::uint32_t first_;
    std::uint32_t count_;
};

/// Takes a model through rows that are not empty, a block at a time. It borrows its arguments.
class Inference {
public:
    using Visit = std::function<void(std::uint32_t block, Predictor&, const RowRange&)>;

    Inference(const ModelFile& model, const SampleSource& samples);

    /// It does not depend on the threads, so neither does a sum over the blocks in their order.
    [[nodiscard]] std::uint32_t blocks() const noexcept {
        return (samples_.size() - 1) / plan_.micro_batch + 1;
    }

    /// With an executor, `visit` runs on several threads at once, and must not throw.
    void for_each_block(Executor* executor, const Visit& visit) const;

private:
    const ModelFile& model_;
    const SampleSource& samples_;
    Plan plan_;
};

}  // namespace fedling
