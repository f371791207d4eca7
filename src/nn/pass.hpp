#pragma once

#include <algorithm>

#include <fedling/kernels/executor.hpp>

#include "kernels/flush_denormals.hpp"
#include "nn/program.hpp"

namespace fedling::engine {

/// What the steps of one micro-batch share.
struct Pass {
    const Kernels& kernels;
    Executor* executor;
    float* band;
    float* transposed;
    std::uint32_t samples = 0;
    std::uint32_t first_sample = 0;  ///< Within the epoch.
    std::uint64_t seed = 0;

    [[nodiscard]] Batch batch(Layout layout, const Image& image) const noexcept {
        return batch_of(kernels, layout, samples, image.values());
    }

    /// Applies the step's activation in place.
    [[gnu::always_inline]] void activate(const Step& step, float* out,
                                         std::size_t count) const noexcept {
        if (step.activation == Activation::linear) return;
        kernels.activate(step.activation, out, out, count);
    }

    /// Takes the gradient of `out` back through the step's activation.
    [[gnu::always_inline]] void activate_backward(const Step& step, const float* out,
                                                  float* gradient,
                                                  std::size_t count) const noexcept {
        if (step.activation == Activation::linear) return;
        kernels.activate_backward(step.activation, out, gradient, count);
    }

    /// As many as `cycles` of work can repay waking.
    [[nodiscard]] std::size_t threads_for(std::size_t cycles) const noexcept {
        constexpr std::size_t least_cycles = 25'000;
        return executor == nullptr ? 1 : std::min(executor->threads(), cycles / least_cycles);
    }

    /// Calls `body(share)` on each of those threads.
    template <typename Body>
    void share_out(std::size_t cycles, const Body& body) const noexcept {
        const std::size_t count = threads_for(cycles);
        if (count < 2) return body(Share{});
        executor->for_each(count, [&](std::size_t index) {
            [[maybe_unused]] const FlushDenormals flush;
            body(Share{index, count});
        });
    }
};

/// One step's buffers on the way forward.
struct Forward {
    const float* parameters;
    const float* in;
    float* out;
    float* memo;  ///< Null if the step has none.
};

/// One step's buffers on the way back.
struct Backward {
    float* parameters;
    float* parameter_gradient;  ///< Added to. It may be `parameters` itself.
    const float* in;
    const float* out;
    float* memo;
    float* out_gradient;  ///< Used up.
    float* in_gradient;   ///< Written if the step propagates.
    Share share;          ///< Of the weights, for a convolution to learn.
};

/// Dense and convolutional steps. One that transposes finds that done in `Pass::transposed`.
void forward_weighted(const Pass& pass, const Step& step, const Forward& buffers) noexcept;
void backward_weighted(const Pass& pass, const Step& step, const Backward& buffers) noexcept;
/// What a convolution needs of `Pass::band`, with `unit` samples in a group.
[[nodiscard]] std::uint64_t band_floats(const Step& step, std::uint32_t unit) noexcept;

void forward_sparse_dense(const Pass& pass, const Step& step, const Forward& buffers) noexcept;
void backward_sparse_dense(const Pass& pass, const Step& step, const Backward& buffers) noexcept;

void forward_lstm(const Pass& pass, const Step& step, const Forward& buffers) noexcept;
void backward_lstm(const Pass& pass, const Step& step, const Backward& buffers) noexcept;
/// For each sample that it holds at once: the whole micro-batch if it learns, and else one band.
[[nodiscard]] std::uint64_t lstm_memo_floats(const Step& step) noexcept;
/// For each sample of a band, on the way back.
[[nodiscard]] std::uint64_t lstm_scratch_floats(const Step& step) noexcept;

void forward_batch_norm(const Pass& pass, const Step& step, const Forward& buffers) noexcept;
/// Also moves the running statistics.
void backward_batch_norm(const Pass& pass, const Step& step, const Backward& buffers) noexcept;
[[nodiscard]] std::uint64_t batch_norm_memo_floats(const Step& step, std::uint32_t unit) noexcept;

/// Copies the micro-batch from the other layout into the one that is wanted.
void change_layout(const Pass& pass, const Image& image, Layout wanted, const float* in,
                   float* out) noexcept;

/// The steps that are one kernel, or little more.
void forward_simple(const Pass& pass, const Step& step, const Forward& buffers) noexcept;
void backward_simple(const Pass& pass, const Step& step, const Backward& buffers) noexcept;

struct Passes {
    void (*forward)(const Pass&, const Step&, const Forward&) noexcept;
    void (*backward)(const Pass&, const Step&, const Backward&) noexcept;
};

inline Passes passes_of(const Step& step) noexcept {
    if (step.is_flipped()) return {forward_sparse_dense, backward_sparse_dense};
    if (step.kind <= Step::Kind::convolution) return {forward_weighted, backward_weighted};
    if (step.kind == Step::Kind::lstm) return {forward_lstm, backward_lstm};
    if (step.kind == Step::Kind::batch_norm) return {forward_batch_norm, backward_batch_norm};
    return {forward_simple, backward_simple};
}

}  // namespace fedling::engine
