#pragma once

#include <cstdint>
#include <optional>

#include <fedling/spec/architecture.hpp>

namespace fedling {

enum class Loss : std::uint8_t { cross_entropy, binary_cross_entropy, mean_squared_error };
enum class Optimizer : std::uint8_t { sgd, adam };

/// How a batch of samples changes the weights. The formulas are those of Keras.
struct TrainingSettings {
    Loss loss = Loss::cross_entropy;
    Optimizer optimizer = Optimizer::sgd;
    /// While training, adds to each class's logit the log of that class's share of the samples. The
    /// weights then learn what tells the classes apart, and not which are common here.
    bool balances_classes = false;
    float learning_rate = 0.01F;
    std::uint32_t batch_size = 32;
    float momentum = 0;  ///< SGD only.
    /// Decoupled: each step first shrinks every parameter by `learning_rate * weight_decay`.
    float weight_decay = 0;
    float beta1 = 0.9F;
    float beta2 = 0.999F;
    float epsilon = 1e-7F;
    /// FedProx's mu: the loss gains half of this times the squared distance from the first weights.
    float proximal = 0;

    bool operator==(const TrainingSettings&) const = default;
};

/// Checks that `loss` suits the last layer of a model that `measure` has accepted.
std::optional<ModelFault> check(Loss loss, const Architecture& architecture) noexcept;

/// Checks every setting, the loss included.
std::optional<ModelFault> check(const TrainingSettings& settings,
                                const Architecture& architecture) noexcept;

}  // namespace fedling
