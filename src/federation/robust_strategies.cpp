#include <fedling/federation/robust_strategies.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

float length_of(std::span<const float> change) noexcept {
    double squares = 0;
    for (const double value : change) squares += value * value;
    return std::sqrt(static_cast<float>(squares));
}

}  // namespace

HoldingStrategy::HoldingStrategy(std::size_t parameters, std::span<float> memory) noexcept
    : parameters_(parameters),
      scratch_(memory.first(memory.size() / (parameters + 1))),
      updates_(memory.subspan(scratch_.size())) {
    FEDLING_ASSERT(!scratch_.empty());
}

std::size_t HoldingStrategy::choose(const RoundPlan& plan,
                                    std::span<Candidate> candidates) noexcept {
    return std::min(Strategy::choose(plan, candidates), scratch_.size());
}

void HoldingStrategy::fold(const WorkerUpdate& update, std::span<float> /*model*/) noexcept {
    FEDLING_ASSERT(held_ < scratch_.size() && update.weights.size() == parameters_);
    std::copy(update.weights.begin(), update.weights.end(), this->update(held_++).begin());
}

void TrimmedMean::finish_round(std::span<float> model) noexcept {
    const std::span<float> values = scratch();
    // The slack keeps a share such as 0.2 of 10, which is inexact in binary, from rounding up to 3.
    const auto wanted = static_cast<std::size_t>(trim_ * static_cast<float>(values.size()) + 0.99F);
    const std::size_t cut = std::min(wanted, (values.size() - 1) / 2);
    const std::span<float> kept = values.subspan(cut, values.size() - 2 * cut);
    for (std::size_t index = 0; index < model.size(); ++index) {
        for (std::size_t worker = 0; worker < values.size(); ++worker)
            values[worker] = update(worker)[index];
        std::sort(values.begin(), values.end());
        const double sum = std::accumulate(kept.begin(), kept.end(), 0.0);
        model[index] = static_cast<float>(sum / static_cast<double>(kept.size()));
    }
}

void NormClipping::finish_round(std::span<float> model) noexcept {
    const std::span<float> lengths = scratch();
    for (std::size_t worker = 0; worker < lengths.size(); ++worker) {
        const std::span<float> change = update(worker);
        std::transform(change.begin(), change.end(), model.begin(), change.begin(),
                       [](float after, float before) { return after - before; });
        lengths[worker] = length_of(change);
    }
    std::sort(lengths.begin(), lengths.end());
    const float limit = limit_ > 0 ? limit_ : lengths[(lengths.size() - 1) / 2];
    for (std::size_t worker = 0; worker < lengths.size(); ++worker) {
        const std::span<const float> change = update(worker);
        const float length = length_of(change);
        const float share =
            (length > limit ? limit / length : 1) / static_cast<float>(lengths.size());
        for (std::size_t index = 0; index < model.size(); ++index)
            model[index] += share * change[index];
    }
}

}  // namespace fedling
