#include "nn/tuning.hpp"

#include <algorithm>
#include <limits>

namespace fedling::engine {
namespace {

constexpr float lane_sum_cycles = 2.5F;
constexpr float transposed_value_cycles = 0.3F;

/// Window positions in one sample, before any pooling.
float positions_of(const Step& step) noexcept {
    return static_cast<float>(step.output.rows * step.pool.height) *
           static_cast<float>(step.output.columns * step.pool.width);
}

/// An LSTM's products cost what those of a convolution over its inputs and its state would.
Step as_product(Step step) noexcept {
    if (step.kind != Step::Kind::lstm) return step;
    const Image input{1, step.input.columns, static_cast<std::uint32_t>(step.taps())};
    step.output = {1, step.input.columns, step.weight_columns()};
    step.input = input;
    step.kind = Step::Kind::convolution;
    step.propagates = true;
    return step;
}

/// Enough samples to fill the tiles, and few enough that all their steps stay in the cache.
std::uint64_t lstm_band(const Plan& plan, const Step& step) noexcept {
    const Batch batch = batch_of(*plan.kernels, step.layout, plan.micro_batch, 1);
    const std::uint64_t samples = std::clamp<std::uint64_t>(step.weight_count() / 1024, 48, 256);
    const std::uint64_t bands = (batch.groups - 1) / (samples / batch.unit) + 1;
    return (batch.groups - 1) / bands + 1;
}

std::uint64_t band_rows(const Plan& plan, const Step& step) noexcept {
    // A microcontroller has no cache to fill and no memory to spare.
    if (plan.kernels->lanes == 1) return step.pools() ? 1 : step.output.rows;
    constexpr std::uint64_t cached_floats = 10'240;
    const Batch batch = batch_of(*plan.kernels, step.layout, 1, 1);
    const std::uint64_t row_floats = std::uint64_t{step.output.columns} * step.output.channels *
                                     step.pool.height * step.pool.width * batch.unit;
    // Each band passes over the weights, so it need not be smaller than they are.
    const std::uint64_t band_floats = std::max<std::uint64_t>(cached_floats, step.weight_count());
    return std::clamp<std::uint64_t>(band_floats / row_floats, 1, step.output.rows);
}

float vectors_for(const Plan& plan, std::uint64_t count) noexcept {
    const std::uint64_t vectors = (count - 1) / plan.kernels->lanes + 1;
    return static_cast<float>(vectors);
}

float cycles_across_samples(const Plan& plan, Step step) noexcept {
    const float groups = vectors_for(plan, plan.micro_batch);
    const auto weights = static_cast<float>(step.weight_count());
    const float pass = groups * positions_of(step) * weights;
    if (!step.learns) return pass;
    step.layout = Layout::across_samples;
    const std::uint32_t bands = (step.output.rows - 1) / band_of(plan, step) + 1;
    const float sums = step.kind == Step::Kind::dense ? 1 : groups * static_cast<float>(bands);
    return (step.propagates ? 3.0F : 2.0F) * pass + sums * weights * lane_sum_cycles;
}

// These are all with lanes across outputs.

float forward_cycles(const Plan& plan, const Step& step) noexcept {
    // With a single vector of outputs, each multiplication waits for a broadcast of its own.
    const float filter_vectors = std::max(vectors_for(plan, step.output.channels), 1.25F);
    return static_cast<float>(plan.micro_batch) * positions_of(step) *
           (static_cast<float>(step.taps()) + 2) * filter_vectors;
}

float window_vectors(const Plan& plan, const Step& step) noexcept {
    return static_cast<float>(step.window.height) *
           vectors_for(plan, step.taps() / step.window.height);
}

float dense_backward_cycles(const Plan& plan, const Step& step) noexcept {
    if (!step.propagates) return forward_cycles(plan, step);
    return forward_cycles(plan, step) + static_cast<float>(plan.micro_batch) * positions_of(step) *
                                            static_cast<float>(step.output.channels + 2) *
                                            window_vectors(plan, step);
}

float sparse_backward_cycles(const Plan& plan, const Step& step) noexcept {
    if (!step.pools()) return std::numeric_limits<float>::infinity();
    constexpr float listing_cycles = 6;
    constexpr float list_end_cycles = 15;  // A mispredicted branch.
    const auto rows = static_cast<float>(step.window.height);
    // Each vector is loaded for a single product, and twice if it lies across cache lines.
    const float load_cycles = step.input.channels % plan.kernels->lanes == 0 ? 1.2F : 2;
    const float term = std::max(load_cycles * window_vectors(plan, step), 4 * rows);
    const float list = 3 * window_vectors(plan, step) + list_end_cycles * rows;
    const auto winners = static_cast<float>(step.output.values());
    float sample =
        winners * (listing_cycles + term) + static_cast<float>(step.output.channels) * list;
    if (step.propagates) sample += winners * term + positions_of(step) * list;
    return static_cast<float>(plan.micro_batch) * sample +
           2 * transposed_value_cycles * static_cast<float>(step.weight_count());
}

/// All three products of a dense step whose weights are flipped.
float flipped_cycles(const Plan& plan, const Step& step) noexcept {
    if (step.kind != Step::Kind::dense) return std::numeric_limits<float>::infinity();
    constexpr float listing_cycles = 5;
    constexpr float block_cycles = 250;
    const auto samples = static_cast<float>(plan.micro_batch);
    const auto outputs = static_cast<float>(step.output.channels);
    const float row = vectors_for(plan, step.taps());
    const float present = step.activation == Activation::relu ? 0.5F : 1;
    const float load_cycles = step.taps() % plan.kernels->lanes == 0 ? 1.35F : 1.7F;
    const float product =
        samples * outputs * (listing_cycles + present * std::max(load_cycles * row, 8.0F)) +
        block_cycles;
    const float rewriting = outputs * (2 * row + 20);
    return samples * outputs * (row + 2 * lane_sum_cycles) + rewriting +
           (step.propagates ? 2.0F : 1.0F) * product;
}

/// The same without flipping, or for any other step.
float unflipped_cycles(const Plan& plan, const Step& step) noexcept {
    // Few samples leave the tiles waiting on their own sums, and on the rows that they rewrite.
    const float row = vectors_for(plan, step.output.channels);
    const float waiting = std::max(8 - static_cast<float>(plan.micro_batch) * row, 0.0F);
    const float small_batch = step.kind != Step::Kind::dense
                                  ? 0
                                  : static_cast<float>(step.taps()) *
                                        (3 * row + (plan.micro_batch == 1 ? 0 : 3 + waiting));
    return forward_cycles(plan, step) + small_batch +
           std::min(dense_backward_cycles(plan, step), sparse_backward_cycles(plan, step));
}

float cycles_across_outputs(const Plan& plan, const Step& step) noexcept {
    if (!step.learns) return forward_cycles(plan, step);
    return std::min(unflipped_cycles(plan, step), flipped_cycles(plan, step));
}

/// Inlined, its copies of the step would take room on a microcontroller's stack.
[[gnu::noinline]] Layout cheaper_layout(const Plan& plan, const Step& step, Layout current,
                                        bool is_last) noexcept {
    const auto samples = static_cast<float>(plan.micro_batch);
    float across_samples = cycles_across_samples(plan, as_product(step));
    float across_outputs = cycles_across_outputs(plan, as_product(step));

    const float change = samples * static_cast<float>(step.input.values()) *
                         transposed_value_cycles * (step.propagates ? 2.0F : 1.0F);
    (current == Layout::across_samples ? across_outputs : across_samples) += change;
    if (is_last) {
        // The loss of one sample takes several sums across the lanes.
        constexpr float vector_cycles = 25;
        constexpr float sample_cycles = 70;
        const std::uint64_t outputs = step.output.values();
        across_samples +=
            vectors_for(plan, plan.micro_batch) * static_cast<float>(outputs) * vector_cycles;
        across_outputs += samples * (sample_cycles + vectors_for(plan, outputs) * vector_cycles);
    }
    return across_samples < across_outputs ? Layout::across_samples : Layout::across_outputs;
}

}  // namespace

Layout faster_layout(const Plan& plan, const Step& step, Layout current, bool is_last) noexcept {
    if (!may_have_vectors || plan.kernels->lanes == 1 || step.kind == Step::Kind::embedding) {
        return Layout::across_outputs;
    }
    if (step.kind == Step::Kind::batch_norm) return current;
    return cheaper_layout(plan, step, current, is_last);
}

std::uint16_t band_of(const Plan& plan, const Step& step) noexcept {
    const std::uint64_t band =
        step.kind == Step::Kind::lstm ? lstm_band(plan, step) : band_rows(plan, step);
    return static_cast<std::uint16_t>(std::min<std::uint64_t>(band, UINT16_MAX));
}

bool worth_skipping_zeros(const Plan& plan, const Step& step) noexcept {
    if (!may_have_vectors || plan.kernels->lanes == 1 || !step.learns ||
        step.layout != Layout::across_outputs) {
        return false;
    }
    return flipped_cycles(plan, step) < unflipped_cycles(plan, step) ||
           sparse_backward_cycles(plan, step) < dense_backward_cycles(plan, step);
}

bool worth_transposing(const Plan& plan, const Step& step) noexcept {
    if (step.is_flipped()) return false;
    const bool is_lstm = step.kind == Step::Kind::lstm;
    if (!is_lstm && (!step.propagates || step.kind > Step::Kind::convolution)) return false;
    if (step.layout == Layout::across_samples) return true;
    if (plan.kernels->lanes == 1) return false;
    const float positions = static_cast<float>(plan.micro_batch) *
                            (is_lstm ? static_cast<float>(step.input.columns) : positions_of(step));
    return positions * lane_sum_cycles >
           static_cast<float>(step.weight_columns()) * transposed_value_cycles;
}

}  // namespace fedling::engine
