#include <fedling/federation/server_optimizer.hpp>

#include <algorithm>
#include <cmath>

#include "kernels/flush_denormals.hpp"

namespace fedling {

ServerOptimizer::ServerOptimizer(Strategy& inner, const ServerOptimizerSettings& settings,
                                 std::span<float> memory) noexcept
    : inner_(inner),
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
    [[maybe_unused]] const FlushDenormals flush;
    const auto [optimizer, rate, momentum, beta2, epsilon] = settings_;
    for (std::size_t index = 0; index < model.size(); ++index) {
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
