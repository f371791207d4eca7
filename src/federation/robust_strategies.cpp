#include <fedling/federation/robust_strategies.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

double dot(std::span<const float> left, std::span<const float> right) noexcept {
    double sum = 0;
    for (std::size_t index = 0; index < left.size(); ++index) {
        sum += static_cast<double>(left[index]) * right[index];
    }
    return sum;
}

float length_of(std::span<const float> change) noexcept {
    return std::sqrt(static_cast<float>(dot(change, change)));
}

void add(std::span<const float> change, float factor, std::span<float> sum) noexcept {
    for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += factor * change[index];
}

}  // namespace

HoldingStrategy::HoldingStrategy(std::size_t parameters, std::span<float> memory) noexcept
    : parameters_(parameters),
      consensus_(memory.first(parameters)),
      scratch_(memory.subspan(parameters, (memory.size() - parameters) / (parameters + 1))),
      changes_(memory.subspan(parameters + scratch_.size())) {
    FEDLING_ASSERT(!scratch_.empty());
}

std::size_t HoldingStrategy::choose(const RoundPlan& plan,
                                    std::span<Candidate> candidates) noexcept {
    return std::min(Strategy::choose(plan, candidates), scratch_.size());
}

void HoldingStrategy::fold(const WorkerUpdate& update, std::span<float> model) noexcept {
    FEDLING_ASSERT(held_ < scratch_.size() && update.weights.size() == parameters_);
    std::ranges::transform(update.weights, model, change(held_++).begin(),
                           [](float after, float before) { return after - before; });
}

void HoldingStrategy::finish_round(std::span<float> model) noexcept {
    set_aside_opponents();
    combine(model);
}

float HoldingStrategy::median_length() const noexcept {
    const std::span<float> lengths = scratch();
    for (std::size_t worker = 0; worker < held_; ++worker)
        lengths[worker] = length_of(change(worker));
    std::sort(lengths.begin(), lengths.end());
    return lengths[(held_ - 1) / 2];
}

void HoldingStrategy::set_aside_opponents() noexcept {
    const float longest_ordinary = 2 * median_length();
    if (scratch().back() <= longest_ordinary) return;
    const auto is_ordinary = [&](std::size_t worker) {
        return length_of(change(worker)) <= longest_ordinary;
    };
    std::ranges::fill(consensus_, 0.0F);
    for (std::size_t worker = 0; worker < held_; ++worker) {
        if (is_ordinary(worker)) add(change(worker), 1, consensus_);
    }
    std::size_t kept = 0;
    for (std::size_t worker = 0; worker < held_; ++worker) {
        if (!is_ordinary(worker) && dot(change(worker), consensus_) < 0) continue;
        if (kept != worker) std::ranges::copy(change(worker), change(kept).begin());
        ++kept;
    }
    held_ = kept;
}

void TrimmedMean::combine(std::span<float> model) noexcept {
    const std::span<float> values = scratch();
    // The slack keeps a share such as 0.2 of 10, which is inexact in binary, from rounding up to 3.
    const auto wanted = static_cast<std::size_t>(trim_ * static_cast<float>(values.size()) + 0.99F);
    const std::size_t cut = std::min(wanted, (values.size() - 1) / 2);
    const std::span<float> kept = values.subspan(cut, values.size() - 2 * cut);
    for (std::size_t index = 0; index < model.size(); ++index) {
        for (std::size_t worker = 0; worker < values.size(); ++worker)
            values[worker] = change(worker)[index];
        std::sort(values.begin(), values.end());
        const double sum = std::accumulate(kept.begin(), kept.end(), 0.0);
        model[index] += static_cast<float>(sum / static_cast<double>(kept.size()));
    }
}

void NormClipping::combine(std::span<float> model) noexcept {
    const std::size_t workers = scratch().size();
    const float limit = limit_ > 0 ? limit_ : median_length();
    for (std::size_t worker = 0; worker < workers; ++worker) {
        const float length = length_of(change(worker));
        add(change(worker), (length > limit ? limit / length : 1) / static_cast<float>(workers),
            model);
    }
}

}  // namespace fedling
