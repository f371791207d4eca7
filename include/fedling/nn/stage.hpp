#pragma once

#include <cstdint>
#include <span>

#include <fedling/kernels/executor.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/nn/score.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// What a batch should give: a label for each row or, if there are none, a row of targets.
struct BatchTargets {
    std::span<const std::uint32_t> labels;
    std::span<const float> values;
};

/// Trains some consecutive layers of a model, a whole batch at a time, while the other layers are
/// elsewhere. Never allocates. All rows are row-major, and all gradients are those of the batch's
/// mean loss.
///
/// Stages that are given an epoch's seed, and its rows in the order `Permutation(rows, seed)`,
/// together do what a `Trainer` does, to rounding error.
class Stage {
public:
    /// `plan` comes from `plan_stage`, and `parameters` are those of its layers alone. Borrows all
    /// of its arguments but the plan. The optimiser's state starts from zero.
    Stage(const Plan& plan, std::span<float> parameters, MutableBytes arena,
          Executor* executor = nullptr) noexcept;

    /// Reads the parameters, and starts the score afresh. `seed` decides the dropout.
    void begin_epoch(std::uint64_t seed) noexcept;
    /// Replaces the plan's rate. Call it between batches.
    void set_learning_rate(float rate) noexcept { plan_.settings.learning_rate = rate; }

    /// For any stage but the last: takes from 1 to `batch_size` rows to the end of its layers.
    /// `inputs` stay borrowed until `backward`.
    void forward(std::span<const float> inputs, std::span<float> outputs) noexcept;
    /// Updates the layers for the batch that `forward` took last. The first stage has no
    /// `input_gradient`, and the others may leave it empty.
    void backward(std::span<const float> output_gradient, std::span<float> input_gradient) noexcept;

    /// For the last stage: both passes, and the loss between them. Returns whether that is finite.
    /// `input_gradient` may be the memory of `inputs`.
    [[nodiscard]] bool learn(std::span<const float> inputs, const BatchTargets& targets,
                             std::span<float> input_gradient) noexcept;

    /// A stage may work on a copy of the parameters. This brings the caller's up to date, and
    /// returns whether they are all finite.
    [[nodiscard]] bool write_parameters() noexcept;
    /// Takes up what the caller has changed in the parameters.
    void read_parameters() noexcept;

    /// The epoch so far. Only the last stage knows more than the number of samples.
    [[nodiscard]] const Score& score() const noexcept { return score_; }
    [[nodiscard]] const Plan& plan() const noexcept { return plan_; }

private:
    Plan plan_;
    std::span<float> parameters_;
    MutableBytes arena_;
    Executor* executor_;
    std::span<const float> inputs_;
    std::uint64_t seed_ = 0;
    bool anchored_ = false;
    float beta1_power_ = 1;
    float beta2_power_ = 1;
    Score score_;
};

}  // namespace fedling
