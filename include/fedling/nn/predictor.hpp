#pragma once

#include <cstdint>
#include <span>

#include <fedling/kernels/executor.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/nn/samples.hpp>
#include <fedling/nn/score.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Runs a model forward. Never allocates, and never writes the parameters, so they may be in flash.
class Predictor {
public:
    /// Borrows all of its arguments but the plan. `arena` has at least `plan.arena_bytes`.
    Predictor(const Plan& plan, std::span<const float> parameters, MutableBytes arena,
              Executor* executor = nullptr) noexcept;

    /// Writes the last layer's outputs for each row of `features`. Both are row-major.
    void predict(std::span<const float> features, std::span<float> outputs) noexcept;

    /// The same for the rows from `first_row` on, as many as `outputs` has room for.
    void predict(const SampleSource& samples, std::uint32_t first_row,
                 std::span<float> outputs) noexcept;

    /// Scores every sample with a loss that `check` accepts for this model.
    [[nodiscard]] Score evaluate(const SampleSource& samples, Loss loss) noexcept;

    [[nodiscard]] const Plan& plan() const noexcept { return plan_; }

private:
    Plan plan_;
    std::span<const float> parameters_;
    MutableBytes arena_;
    Executor* executor_;
};

}  // namespace fedling
