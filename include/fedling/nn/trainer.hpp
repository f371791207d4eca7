#pragma once

#include <cstdint>
#include <span>

#include <fedling/kernels/executor.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/nn/samples.hpp>
#include <fedling/nn/score.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>

namespace fedling {

namespace engine {
class Network;
}

/// Trains a model in place, in slices as short as the caller likes. Never allocates.
/// The optimiser's state starts from zero and lasts as long as the trainer.
class Trainer {
public:
    enum class State : std::uint8_t {
        running,
        finished,  ///< The epoch is over, and the parameters hold its result.
        diverged,  ///< The loss or a parameter is not finite. The parameters are of no use.
    };

    /// Borrows all of its arguments but the plan. `arena` has at least `plan.arena_bytes`.
    Trainer(const Plan& plan, std::span<float> parameters, MutableBytes arena,
            Executor* executor = nullptr) noexcept;

    /// Starts a pass over `samples`, which are borrowed. `seed` decides their order and dropout.
    /// Leave the parameters alone until the pass has finished. One that has not is abandoned, and
    /// the parameters may lack its steps.
    void begin_epoch(const SampleSource& samples, std::uint64_t seed) noexcept;

    /// Replaces the plan's rate. Call it between epochs.
    void set_learning_rate(float rate) noexcept { plan_.settings.learning_rate = rate; }

    /// Trains on about `sample_budget` more samples, and on at least one micro-batch. How an epoch
    /// is sliced does not affect its result.
    [[nodiscard]] State advance(std::uint32_t sample_budget = UINT32_MAX) noexcept;

    /// The epoch so far, with each sample scored just before it was learnt from.
    [[nodiscard]] const Score& score() const noexcept { return score_; }
    [[nodiscard]] const Plan& plan() const noexcept { return plan_; }

private:
    /// Returns whether the loss is finite.
    bool train_micro_batch(engine::Network& network) noexcept;

    Plan plan_;
    std::span<float> parameters_;
    MutableBytes arena_;
    Executor* executor_;
    const SampleSource* samples_ = nullptr;
    std::uint64_t seed_ = 0;
    Permutation order_;
    float beta1_power_ = 1;
    float beta2_power_ = 1;
    Score score_;
};

}  // namespace fedling
