#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <fedling/kernels/executor.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/nn/samples.hpp>

/// Training a head on a frozen backbone. Each model here is one that `measure` has accepted.
namespace fedling {

/// The layers after the frozen ones, whose parameters are the model's last.
[[nodiscard]] Architecture trainable_part(const Architecture& whole) noexcept;

/// What the frozen layers make of each row, so that they run once and not in every epoch.
class FrozenCache {
public:
    /// 0 if the plan has nothing to gain. Rows have either labels or targets.
    [[nodiscard]] static std::uint64_t memory_bytes(const Plan& whole, std::uint32_t rows,
                                                    bool has_labels) noexcept;

    /// Borrows the plan's layers, and `memory`, which is aligned for a float.
    FrozenCache(const Plan& whole, std::uint32_t rows, bool has_labels,
                MutableBytes memory) noexcept;

    /// Works through up to `budget` more rows, in an arena for the whole plan.
    void fill(const SampleSource& rows, std::span<const float> parameters, MutableBytes arena,
              std::uint32_t budget, Executor* executor = nullptr) noexcept;
    [[nodiscard]] bool is_full() const noexcept { return filled_ == samples_.size(); }

    /// Once it is full, a `Trainer` can take these three in place of the whole model's.
    [[nodiscard]] const Plan& plan() const noexcept { return head_; }
    [[nodiscard]] const SampleSource& samples() const noexcept { return samples_; }
    [[nodiscard]] std::span<float> trainable(std::span<float> parameters) const noexcept {
        return parameters.last(head_.parameters);
    }

private:
    Plan backbone_;
    Plan head_;
    std::span<float> features_;
    MutableBytes answers_;  // Each row's label, or its targets.
    ArraySource samples_;
    std::uint32_t filled_ = 0;
};

}  // namespace fedling
