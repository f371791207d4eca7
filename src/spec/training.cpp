#include <fedling/spec/training.hpp>

#include <algorithm>
#include <cmath>

#include <fedling/spec/limits.hpp>

namespace fedling {
namespace {

using Code = ModelFault::Code;

bool is_decay_rate(float value) noexcept {
    return value >= 0 && value < 1;
}

bool is_positive(float value) noexcept {
    return value > 0 && std::isfinite(value);
}

}  // namespace

std::optional<ModelFault> check(Loss loss, const Architecture& architecture) noexcept {
    const auto last = static_cast<std::uint32_t>(architecture.layers.size() - 1);
    const Activation activation = architecture.layers.back().activation;
    switch (loss) {
        case Loss::cross_entropy:
            if (activation == Activation::softmax) return std::nullopt;
            return ModelFault{Code::loss_needs_softmax, last};
        case Loss::binary_cross_entropy:
            if (activation == Activation::sigmoid) return std::nullopt;
            return ModelFault{Code::loss_needs_sigmoid, last};
        case Loss::mean_squared_error: return std::nullopt;
    }
    return ModelFault{Code::unknown_setting};
}

std::optional<ModelFault> check(const TrainingSettings& settings,
                                const Architecture& architecture) noexcept {
    if (settings.optimizer > Optimizer::adam) return ModelFault{Code::unknown_setting};
    if (settings.batch_size == 0 || settings.batch_size > limits::batch_size) {
        return ModelFault{Code::bad_batch_size, 0, settings.batch_size, limits::batch_size};
    }
    if (!is_positive(settings.learning_rate)) return ModelFault{Code::bad_learning_rate};
    if (!is_decay_rate(settings.momentum) ||
        (settings.optimizer == Optimizer::adam && settings.momentum != 0)) {
        return ModelFault{Code::bad_momentum};
    }
    if (settings.weight_decay != 0 && !is_positive(settings.weight_decay)) {
        return ModelFault{Code::bad_weight_decay};
    }
    if (settings.proximal != 0 && !is_positive(settings.proximal)) {
        return ModelFault{Code::bad_proximal};
    }
    if (!is_decay_rate(settings.beta1) || !is_decay_rate(settings.beta2) ||
        !is_positive(settings.epsilon)) {
        return ModelFault{Code::bad_adam_setting};
    }
    if (settings.balances_classes && (settings.loss != Loss::cross_entropy ||
                                      architecture.layers.back().type != LayerType::dense)) {
        return ModelFault{Code::nothing_to_balance};
    }
    const auto learns = [](const Layer& layer) { return has_weights(layer.type) && !layer.frozen; };
    if (std::ranges::none_of(architecture.layers, learns)) return ModelFault{Code::all_frozen};
    return check(settings.loss, architecture);
}

}  // namespace fedling
