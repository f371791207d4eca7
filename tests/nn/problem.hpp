#pragma once

#include <vector>

#include <fedling/nn/predictor.hpp>
#include <fedling/nn/trainer.hpp>

namespace fedling::test {

std::vector<const Kernels*> all_kernels();

/// A model with seeded weights, and seeded samples for it.
struct Problem {
    Problem(Shape input_shape, std::vector<Layer> model_layers, Loss loss,
            std::uint32_t sample_count, std::uint64_t seed = 1);

    [[nodiscard]] Architecture architecture() const { return {input, layers}; }
    [[nodiscard]] ArraySource source() const { return {rows, features, targets}; }

    struct Trained {
        std::vector<float> parameters;
        Score score;
    };
    /// Trains a copy of the parameters, in an arena of exactly the planned size that is full of
    /// NaNs.
    [[nodiscard]] Trained train(const PlanOptions& options = {}, int epochs = 1,
                                std::uint32_t slice = UINT32_MAX,
                                Executor* executor = nullptr) const;
    [[nodiscard]] std::vector<float> predict(const PlanOptions& options = {}) const;

    Shape input;
    std::vector<Layer> layers;
    TrainingSettings settings;  ///< Plain SGD on one batch of all the rows, unless changed.
    std::uint32_t rows;
    std::vector<float> parameters, features, targets;
};

/// Memory that spoils any result which depends on what was in it.
std::vector<std::byte> poisoned_arena(const Plan& plan);

}  // namespace fedling::test
