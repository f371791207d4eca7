#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/federation/messages.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/spec/random.hpp>

namespace fedling {

/// One end's half of a split model, and the memory that training it takes. It borrows the layers.
struct SplitPlan {
    Plan stage;
    CodecType codec = CodecType::float32;
    std::uint32_t width = 0;    ///< One row's activations at the cut.
    std::uint32_t outputs = 0;  ///< Of the whole model.
    /// All but the parameters that the protocol holds. It must be aligned for a float.
    std::size_t memory_bytes = 0;

    /// As a `Plan` of the memory alone, for code that sets aside a trainer's.
    [[nodiscard]] Plan footprint() const noexcept {
        Plan plan = stage;
        plan.outputs = outputs;
        plan.arena_bytes = memory_bytes;
        return plan;
    }
    /// A batch's activations or gradients, and room for its labels or targets.
    [[nodiscard]] std::size_t batch_floats() const noexcept {
        return std::size_t{stage.micro_batch} * (width + outputs);
    }
    /// On a worker, a batch's features, and a row's targets while it is read.
    [[nodiscard]] std::size_t input_floats() const noexcept {
        return std::size_t{stage.micro_batch} * stage.inputs + outputs;
    }
};

/// For a cut that `can_cut` accepts. The budget is for `memory_bytes`.
Result<SplitPlan, ModelFault> plan_split(Role role, const Architecture& whole,
                                         const TrainingSettings& settings,
                                         const SplitSettings& split,
                                         const PlanOptions& options = {}) noexcept;

/// How both ends train in a turn.
struct Turn {
    std::uint32_t epochs = 0;
    float learning_rate = 0;

    Turn() noexcept = default;
    Turn(const message::Job& job, const message::Task& task) noexcept
        : epochs(job.local_epochs),
          learning_rate(job.training.learning_rate * task.rate_share),
          seed_(derive_seed(job.seed, "epoch")),
          epochs_before_(std::uint64_t{task.round - 1} * job.local_epochs) {}

    /// That of `train`'s epoch at the same point, so that one worker does just what `train` does.
    [[nodiscard]] std::uint64_t seed_of(std::uint32_t epoch) const noexcept {
        return derive_seed(seed_, epochs_before_ + epoch + 1);
    }

private:
    std::uint64_t seed_ = 0;
    std::uint64_t epochs_before_ = 0;
};

/// A row's class, as it is sent.
using BatchLabel = std::uint16_t;

}  // namespace fedling
