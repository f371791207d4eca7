#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <fedling/spec/layer.hpp>
#include <fedling/spec/result.hpp>

namespace fedling {

/// The shape of one sample: `{features}`, `{steps, channels}` or `{height, width, channels}`.
struct Shape {
    std::uint8_t rank = 0;
    std::array<std::uint32_t, 3> sizes{};

    constexpr Shape() noexcept = default;
    constexpr Shape(std::uint32_t features) noexcept : rank(1), sizes{features} {}
    constexpr Shape(std::uint32_t steps, std::uint32_t channels) noexcept
        : rank(2), sizes{steps, channels} {}
    constexpr Shape(std::uint32_t height, std::uint32_t width, std::uint32_t channels) noexcept
        : rank(3), sizes{height, width, channels} {}

    [[nodiscard]] constexpr std::span<const std::uint32_t> axes() const noexcept {
        return std::span(sizes).first(rank);
    }

    /// The number of values, or UINT32_MAX if there are more.
    [[nodiscard]] std::uint32_t values() const noexcept;

    bool operator==(const Shape&) const = default;
};

/// A sequential model, without its weights. The layers are borrowed.
struct Architecture {
    Shape input;
    std::span<const Layer> layers;
};

/// Why a model cannot be built or trained. `describe` in the hosted library words it.
struct ModelFault {
    enum class Code : std::uint8_t {
        bad_input_shape,       ///< No axes, an empty axis, or more values than `limit`.
        too_many_layers,       ///< `found` against `limit`.
        no_parameters,         ///< No layer has weights.
        unknown_setting,       ///< An enum value without a name, as a newer peer might send.
        no_units,              ///< Zero units, filters, dimensions or vocabulary.
        bad_window,            ///< A window's side, `found`, is outside 1..`limit`.
        bad_stride,            ///< A stride, `found`, is outside 1..`limit`.
        bad_rate,              ///< A dropout rate outside [0, 1).
        needs_flat_input,      ///< A dense layer is given `found` axes.
        needs_image_input,     ///< A 2-D layer is given `found` axes.
        window_too_large,      ///< A window's side, `found`, exceeds the input's, `limit`.
        misplaced_softmax,     ///< Softmax of several axes, or of one value.
        layer_too_large,       ///< More output values than `limit`.
        too_many_parameters,   ///< More than `limit`.
        loss_needs_softmax,    ///< Cross-entropy, and the last layer is not a softmax.
        loss_needs_sigmoid,    ///< Binary cross-entropy, and the last layer is not a sigmoid.
        bad_batch_size,        ///< `found` is outside 1..`limit`.
        bad_learning_rate,     ///< Not positive and finite.
        bad_momentum,          ///< Outside [0, 1), or set for Adam.
        bad_weight_decay,      ///< Negative or not finite.
        bad_proximal,          ///< Negative or not finite.
        bad_adam_setting,      ///< A beta outside [0, 1), or an epsilon that is not positive.
        out_of_memory,         ///< The smallest arena, `found` bytes, exceeds the budget, `limit`.
        needs_sequence_input,  ///< A 1-D layer or an LSTM is given `found` axes.
        misplaced_embedding,   ///< It is not first, or the input has several axes.
        bad_batch_norm,        ///< A momentum outside [0, 1], or an epsilon that is not positive.
        misplaced_frozen,      ///< A frozen layer follows one that learns, the layer `found`.
        all_frozen,            ///< Training, and no layer can learn.
        nothing_to_balance,    ///< Balancing classes without a dense softmax and cross-entropy.
    };

    Code code{};
    std::uint32_t layer = 0;  ///< The layer's index, where the code concerns one.
    std::uint64_t found = 0;
    std::uint64_t limit = 0;
};

/// What a layer makes of its input, and how many of the flat parameters it has. They lie in this
/// order, and as in Keras.
struct LayerSizes {
    Shape output;
    /// Dense `[in][out]`; convolution `[kh][kw][in][out]`; embedding `[vocabulary][dimensions]`;
    /// batch norm's gammas; LSTM `[in + units][4 * units]`, which is the kernel and then the
    /// recurrent kernel, with gates in the order i, f, c, o.
    std::uint32_t weights = 0;
    std::uint32_t biases = 0;      ///< Or a batch norm's betas.
    std::uint32_t statistics = 0;  ///< A batch norm's running means, and then its variances.

    [[nodiscard]] std::uint32_t parameters() const noexcept {
        return weights + biases + statistics;
    }
};

struct ModelSizes {
    Shape output;
    std::uint32_t parameters = 0;
    std::uint32_t frozen_parameters = 0;  ///< They are the first of the parameters.
};

/// Checks one layer against an input shape that is itself within the limits.
Result<LayerSizes, ModelFault> measure(const Layer& layer, Shape input) noexcept;

/// Of a layer that `measure` has accepted with this input.
[[nodiscard]] Shape output_shape(const Layer& layer, const Shape& input) noexcept;

/// Checks a whole model, which may have come from anywhere.
Result<ModelSizes, ModelFault> measure(const Architecture& architecture) noexcept;

/// The sizes of the first `layers` layers of a model that `measure` has accepted. They say where
/// the next layer's parameters start, and what its input is.
[[nodiscard]] ModelSizes measure_first(const Architecture& architecture,
                                       std::size_t layers) noexcept;

/// How many layers there are up to and including the last frozen one.
[[nodiscard]] std::size_t frozen_layers(const Architecture& architecture) noexcept;

}  // namespace fedling
