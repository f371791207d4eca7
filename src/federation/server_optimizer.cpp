#include <fedling/federation/server_optimizer.hpp>

#include <algorithm>
#include <cmath>

#include <fedling/codec/delta.hpp>

#include "kernels/flush_denormals.hpp"

namespace fedling {

ServerOptimizer::ServerOptimizer(Strategy& inner, const ServerOptimizerSettings& settings,
                                 std::span<float> memory, const Architecture& architecture) noexcept
    : inner_(inner),
      architecture_(architecture),
      settings_(settings),
      before_(memory.first(memory.size() / memory_floats(settings.optimizer, 1))),
      moments_(memory.subspan(before_.size())) {
    FEDLING_ASSERT(inner.state().empty());
    std::fill(moments_.begin(), moments_.end(), 0.0F);
}

void ServerOptimizer::begin_round(std::span<const Candidate> chosen,
                                  std::span<const float> model) noexcept {
    FEDLING_ASSERT(model.size() == before_.size());
    std::copy(model.begin(), model.end(), before_.begin());
    inner_.begin_round(chosen, model);
}

void ServerOptimizer::finish_round(std::span<float> model) noexcept {
    inner_.finish_round(model);
    for (TensorCursor tensors(architecture_); tensors.end() < model.size();) {
        const std::size_t first = tensors.end();
        tensors.advance();
        if (!tensors.at_statistics()) step(model, first, tensors.end());
    }
}

void ServerOptimizer::step(std::span<float> model, std::size_t first, std::size_t end) noexcept {
    [[maybe_unused]] const FlushDenormals flush;
    const auto [optimizer, rate, momentum, beta2, epsilon] = settings_;
    for (std::size_t index = first; index < end; ++index) {
        const float change = model[index] - before_[index];
        float& mean = moments_[index];
        float step = 0;
        if (optimizer == Optimizer::adam) {
            float& power = moments_[model.size() + index];
            mean += (1 - momentum) * (change - mean);
            power += (1 - beta2) * (change * change - power);
            step = mean / (std::sqrt(power) + epsilon);
        } else {
            step = mean = momentum * mean + change;
        }
        model[index] = before_[index] + rate * step;
    }
}

}  // namespace fedling
