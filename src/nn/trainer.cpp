#include <fedling/nn/trainer.hpp>

#include <algorithm>
#include <cmath>

#include "nn/network.hpp"

namespace fedling {
namespace {

/// Shuffled rows come in an order that no processor foresees.
void prefetch(const SampleSource& samples, std::span<const std::uint32_t> rows) noexcept {
    constexpr std::size_t line_bytes = 64;
    for (const std::uint32_t row : rows) {
        const Bytes bytes = samples.storage_of(row);
        for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
            __builtin_prefetch(&bytes[at], 0, 2);
        }
    }
}

/// Loads the micro-batch that starts at `position`. Inlined to save a frame of a small stack.
[[gnu::always_inline]] inline void load(engine::Network& network, const Plan& plan,
                                        const SampleSource& samples, const Permutation& order,
                                        std::uint32_t position, std::uint32_t count) noexcept {
    // The hashes of several rows overlap, and so do their cache misses. Firmware has no cache.
    constexpr std::uint32_t run = engine::may_have_vectors ? 32 : 1;
    const bool has_long_rows = run > 1 && plan.inputs >= 128;
    const bool has_short_rows = run > 1 && plan.inputs >= 8 && !has_long_rows && count > 1;
    std::uint32_t numbers[run];
    for (std::uint32_t first = 0; first < count; first += run) {
        const std::span rows(numbers, std::min(run, count - first));
        order.fill(position + first, rows);
        if (has_short_rows) prefetch(samples, rows);
        for (std::uint32_t slot = first; const std::uint32_t row : rows) {
            network.load_targets(slot, network.load_features(slot, samples, row));
            ++slot;
        }
        const std::uint32_t ahead = position + first + count;
        if (!has_long_rows || order.size() - (position + first) < count + rows.size()) continue;
        order.fill(ahead, rows);
        prefetch(samples, rows);
    }
}

}  // namespace

Trainer::Trainer(const Plan& plan, std::span<float> parameters, MutableBytes arena,
                 Executor* executor) noexcept
    : plan_(plan), parameters_(parameters), arena_(arena), executor_(executor) {
    FEDLING_ASSERT(plan.trains && parameters.size() == plan.parameters);
    engine::Network::prepare(plan, arena);
}

void Trainer::begin_epoch(const SampleSource& samples, std::uint64_t seed) noexcept {
    engine::Network network(plan_, arena_, executor_);
    network.fill_working_copy(parameters_.data());
    if (score_.samples < order_.size()) network.clear_gradient();
    if (samples_ == nullptr && plan_.settings.proximal != 0) {
        network.anchor(network.working_parameters(parameters_.data()));
    }
    if (engine::balances_classes(plan_)) network.count_classes(samples);
    samples_ = &samples;
    seed_ = seed;
    order_ = Permutation(samples.size(), seed);
    score_ = {};
}

// Inlined to save a frame of a microcontroller's stack.
[[gnu::always_inline]] inline bool Trainer::train_micro_batch(engine::Network& network) noexcept {
    const TrainingSettings& settings = plan_.settings;
    const std::uint32_t position = score_.samples;
    const std::uint32_t done_of_batch = position % settings.batch_size;
    const std::uint32_t batch =
        std::min(settings.batch_size, order_.size() - (position - done_of_batch));
    const std::uint32_t count = std::min(plan_.micro_batch, batch - done_of_batch);

    network.begin(count, position, seed_);
    load(network, plan_, *samples_, order_, position, count);
    float* const parameters = network.working_parameters(parameters_.data());
    network.forward(parameters);

    const float scale = engine::gradient_scale(settings) / static_cast<float>(batch);
    if (!network.judge(settings.loss, scale, score_)) return false;
    if (done_of_batch + count < batch) {
        network.backward(parameters, nullptr);
        return true;
    }

    const Update rule = engine::next_rule(settings, beta1_power_, beta2_power_);
    network.backward(parameters, &rule);
    return true;
}

Trainer::State Trainer::advance(std::uint32_t sample_budget) noexcept {
    FEDLING_ASSERT(samples_ != nullptr);
    if (!std::isfinite(score_.loss_sum)) return State::diverged;
    [[maybe_unused]] const FlushDenormals flush;
    engine::Network network(plan_, arena_, executor_);
    const std::uint32_t first = score_.samples;
    while (score_.samples < order_.size()) {
        if (score_.samples > first && score_.samples - first >= sample_budget)
            return State::running;
        if (!train_micro_batch(network)) return State::diverged;
    }
    network.store_working_copy(parameters_.data());
    const bool finite = plan_.kernels->all_finite(parameters_.data(), parameters_.size());
    return finite ? State::finished : State::diverged;
}

}  // namespace fedling
