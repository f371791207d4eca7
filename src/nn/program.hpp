#pragma once

#include <cstdint>
#include <span>

#include <fedling/nn/plan.hpp>

#include "kernels/kernels.hpp"

/// A plan, spelt out as steps and the places of their buffers. It lies at the start of the arena.
/// It holds no pointer, so a PC can tell its size on a microcontroller. Offsets count floats.
namespace fedling::engine {

/// Firmware leaves out the code that only plans with several lanes reach.
#if defined(FEDLING_X86_KERNELS) || defined(FEDLING_NEON_KERNELS)
inline constexpr bool may_have_vectors = true;
#else
inline constexpr bool may_have_vectors = false;
#endif

/// Any sample's shape, as an image: a sequence is one row, and flat values are one pixel.
struct Image {
    std::uint32_t rows = 1;
    std::uint32_t columns = 1;
    std::uint32_t channels = 1;

    [[nodiscard]] std::uint64_t values() const noexcept {
        return std::uint64_t{rows} * columns * channels;
    }
};

struct Step {
    enum class Kind : std::uint8_t {
        dense,
        convolution,  ///< Without padding, and perhaps with the max pooling that follows it.
        lstm,
        embedding,  ///< Its input is described as if each index were a one-hot pixel.
        batch_norm,
        max_pool,
        average_pool,
        pad,
        dropout,
        activate,
        softmax,
        change_layout,
    };

    Kind kind{};
    Layout layout{};  ///< Of the output.
    Activation activation = Activation::linear;
    std::uint8_t stream = 0;  ///< Gives each dropout layer random numbers of its own.
    bool biased : 1 = false;
    bool learns : 1 = false;
    bool learns_in_place : 1 = false;  ///< Plain SGD, added straight to the weights.
    bool propagates : 1 = false;       ///< Something earlier needs the gradient of this input.
    bool transposes : 1 = false;       ///< Gradients are worth a transposed copy of the weights.
    bool keeps_output : 1 = false;     ///< For the backward pass.
    bool has_memo : 1 = false;         ///< Room of its own, such as for a max pool's winners.
    bool skips_zeros : 1 = false;      ///< On the way back.
    /// Output rows that a convolution makes at a time, or groups that an LSTM takes at a time.
    std::uint16_t band = 0;
    Image input;
    Image output;
    Extent window;
    Extent stride;
    Extent padding = 0;            ///< Above and to the left.
    Extent pool;                   ///< A convolution's pooling window; 1 for none.
    std::uint32_t parameters = 0;  ///< Its offset in the parameters that the steps work on.
    /// From one row of weights there to the next, and to the biases.
    std::uint32_t weight_step = 0;
    std::uint32_t state = 0;  ///< Its offset in the gradient and in each moment.
    std::uint32_t kept = 0;   ///< Its output, if kept, and then its memo.
    float rate = 0;
    float epsilon = 0;

    [[nodiscard]] bool has_weights() const noexcept { return kind <= Kind::batch_norm; }
    [[nodiscard]] bool pools() const noexcept { return pool != 1; }

    /// The rows of weights, without the biases.
    [[nodiscard]] std::size_t taps() const noexcept {
        if (kind == Kind::batch_norm) return 1;
        if (kind == Kind::lstm) return std::size_t{input.channels} + output.channels;
        return std::size_t{window.height} * window.width * input.channels;
    }
    [[nodiscard]] std::uint32_t weight_columns() const noexcept {
        return output.channels * (kind == Kind::lstm ? 4 : 1);
    }
    [[nodiscard]] std::size_t weight_count() const noexcept { return taps() * weight_columns(); }
    /// Whether its weights lie as `[output][input]`; see sparse_dense_step.cpp.
    [[nodiscard]] bool is_flipped() const noexcept {
        return may_have_vectors && skips_zeros && kind == Kind::dense;
    }
    [[nodiscard]] std::size_t bias_offset() const noexcept {
        return (is_flipped() ? output.channels : taps()) * weight_step;
    }
    [[nodiscard]] std::size_t learnt_floats() const noexcept {
        return bias_offset() + (!biased ? 0 : is_flipped() ? output.channels : weight_step);
    }
    /// A batch norm's running statistics come after what it learns.
    [[nodiscard]] std::size_t parameter_rows() const noexcept {
        return taps() + (biased ? 1 : 0) + (kind == Kind::batch_norm ? 2 : 0);
    }
};

struct Program {
    std::uint16_t step_count = 0;
    /// A last softmax or sigmoid is not a step, since the losses work from the logits.
    Activation head = Activation::linear;
    Layout head_layout = Layout::across_outputs;

    // The input is at offset 0, and the kept outputs follow it.
    /// Two buffers that steps write in turn: outputs when predicting, gradients when training.
    std::uint32_t alternating[2]{};
    std::uint32_t band = 0;        ///< Any one step's scratch, such as rows about to be pooled.
    std::uint32_t transposed = 0;  ///< One layer's weights, and perhaps their gradient.
    std::uint32_t outputs = 0;
    std::uint32_t targets = 0;
    std::uint32_t labels = 0;    ///< Followed by the logits' offsets, if classes are balanced.
    std::uint32_t gradient = 0;  ///< The other state arrays follow, `state_count` apart.
    std::uint32_t state_count = 0;
    std::uint32_t working_copy = 0;

    [[nodiscard]] std::span<const Step> steps() const noexcept {
        return {reinterpret_cast<const Step*>(this + 1), step_count};
    }
};

/// How `samples` samples of `values` values lie in `layout`.
inline Batch batch_of(const Kernels& kernels, Layout layout, std::uint32_t samples,
                      std::uint64_t values) noexcept {
    const bool grouped = layout == Layout::across_samples;
    return {.layout = layout,
            .samples = samples,
            .values = static_cast<std::uint32_t>(values),
            .unit = grouped ? kernels.lanes : 1,
            .groups = grouped ? (samples - 1) / kernels.lanes + 1 : samples};
}

/// Whether the steps work on a copy of the parameters in the arena, with each row starting on a
/// vector's boundary. Rewriting rows that share vectors is several times slower.
inline bool has_working_copy(const Plan& plan) noexcept {
    return may_have_vectors && plan.trains && plan.kernels->lanes > 1;
}

inline bool is_stage(const Plan& plan) noexcept {
    return plan.layers_before + plan.layers_after > 0;
}

/// The room that a source is offered for one sample: its features, and then its targets.
inline std::size_t scratch_floats(const Plan& plan) noexcept {
    return is_stage(plan) || (plan.rows_in_place && plan.micro_batch == 1)
               ? 0
               : plan.inputs + plan.outputs;
}

inline std::uint64_t whole_vectors(const Kernels& kernels, std::uint64_t floats) noexcept {
    const std::uint64_t spare = kernels.lanes - 1;
    return (floats + spare) & ~spare;
}

/// A stage never sees all the samples at once, so it cannot.
inline bool balances_classes(const Plan& plan) noexcept {
    return plan.settings.balances_classes && !is_stage(plan);
}

/// The number of optimiser moments for each parameter.
inline std::uint32_t moments_of(const TrainingSettings& settings) noexcept {
    if (settings.optimizer == Optimizer::adam) return 2;
    return settings.momentum == 0 ? 0 : 1;
}

/// The arrays that a step which does not learn in place has: gradient, moments and anchors.
inline std::uint32_t state_arrays(const TrainingSettings& settings) noexcept {
    return 1 + moments_of(settings) + (settings.proximal == 0 ? 0 : 1);
}

/// The backward pass is linear, so SGD's learning rate can enter once, with the loss's gradient.
inline float gradient_scale(const TrainingSettings& settings) noexcept {
    return settings.optimizer == Optimizer::adam ? 1 : -settings.learning_rate;
}

/// Returns the size of the arena for `plan`. With a destination, also writes the program there.
std::uint64_t compile(const Plan& plan, void* destination = nullptr) noexcept;

}  // namespace fedling::engine
