#include <fedling/federation/strategies.hpp>

#include <algorithm>
#include <bit>

#include <fedling/spec/limits.hpp>
#include <fedling/spec/random.hpp>

namespace fedling {
namespace {

/// Rounds a number of magnitude up to 2^51 to the nearest whole one. Adding 1.5 x 2^52 leaves it in
/// the low bits of the sum; unlike a cast, that vectorises on every instruction set.
std::int64_t round_to_integer(double value) noexcept {
    constexpr double shift = 0x1.8p52;
    return static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(value + shift) -
                                     std::bit_cast<std::uint64_t>(shift));
}

[[gnu::always_inline]] inline void add_changes(std::span<const float> weights,
                                               std::span<const float> model, double factor,
                                               std::span<std::int64_t> sums) noexcept {
    for (std::size_t index = 0; index < model.size(); ++index) {
        const float change = weights[index] - model[index];
        sums[index] += round_to_integer(static_cast<double>(change) * factor);
    }
}

#ifdef FEDLING_X86_KERNELS
/// Without fused multiply-adds, so the sums are the same on every CPU.
[[gnu::target("avx2")]] void add_changes_avx2(std::span<const float> weights,
                                              std::span<const float> model, double factor,
                                              std::span<std::int64_t> sums) noexcept {
    add_changes(weights, model, factor, sums);
}
#endif

}  // namespace

std::size_t Strategy::choose(const RoundPlan& plan, std::span<Candidate> candidates) noexcept {
    Random random(plan.seed);
    for (std::uint32_t place = 0; place < plan.sample_size; ++place) {
        const auto left = static_cast<std::uint32_t>(candidates.size() - place);
        std::swap(candidates[place], candidates[place + random.below(left)]);
    }
    return plan.sample_size;
}

void FedAvg::begin_round(std::span<const Candidate> chosen,
                         std::span<const float> /*model*/) noexcept {
    std::uint64_t most_weight = 0;
    for (const Candidate& worker : chosen) most_weight += weight_of(worker.rows);
    // A change is at most 2^17, so even the whole sum stays within 2^51.
    static_assert(2 * limits::weight == 0x1p17F);
    scale_ = 0x1p34 / static_cast<double>(std::bit_ceil(most_weight));
    total_weight_ = 0;
    std::fill(sums_.begin(), sums_.end(), 0);
}

void FedAvg::fold(const WorkerUpdate& update, std::span<float> model) noexcept {
    total_weight_ += weight_of(update.examples);
    const double factor = scale_ * weight_of(update.examples);
#ifdef FEDLING_X86_KERNELS
    if (__builtin_cpu_supports("avx2"))
        return add_changes_avx2(update.weights, model, factor, sums_);
#endif
    add_changes(update.weights, model, factor, sums_);
}

void FedAvg::finish_round(std::span<float> model) noexcept {
    const double factor = 1 / (scale_ * static_cast<double>(total_weight_));
    for (std::size_t index = 0; index < model.size(); ++index) {
        const double change = static_cast<double>(sums_[index]) * factor;
        model[index] = static_cast<float>(static_cast<double>(model[index]) + change);
    }
}

void Replace::fold(const WorkerUpdate& update, std::span<float> model) noexcept {
    std::copy(update.weights.begin(), update.weights.end(), model.begin());
}

}  // namespace fedling
