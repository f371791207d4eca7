#include <fedling/spec/architecture.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include <fedling/spec/limits.hpp>

namespace fedling {
namespace {

using Code = ModelFault::Code;

ModelFault fault(Code code, std::uint64_t found = 0, std::uint64_t limit = 0) noexcept {
    return {.code = code, .found = found, .limit = limit};
}

std::optional<ModelFault> check_axis(std::uint32_t input, std::uint32_t window,
                                     std::uint32_t stride, Padding padding) noexcept {
    if (window == 0 || window > limits::window) {
        return fault(Code::bad_window, window, limits::window);
    }
    if (stride == 0 || stride > limits::window) {
        return fault(Code::bad_stride, stride, limits::window);
    }
    if (padding == Padding::valid && window > input) {
        return fault(Code::window_too_large, window, input);
    }
    return std::nullopt;
}

std::uint32_t window_positions(std::uint32_t input, std::uint32_t window, std::uint32_t stride,
                               Padding padding) noexcept {
    return (input - (padding == Padding::same ? 1 : window)) / stride + 1;
}

std::optional<ModelFault> check_rank(const Layer& layer, Shape input) noexcept {
    const bool takes_steps = is_one_dimensional(layer.type) || layer.type == LayerType::lstm;
    if (input.rank == (takes_steps ? 2 : 3)) return std::nullopt;
    return fault(takes_steps ? Code::needs_sequence_input : Code::needs_image_input, input.rank);
}

/// The shape that sliding the layer's window over `input` gives.
Result<Shape, ModelFault> slide(const Layer& layer, Shape input, std::uint32_t channels) noexcept {
    if (auto bad = check_rank(layer, input)) return *bad;
    const bool is_image = input.rank == 3;
    const Extent window = layer.window;
    const Extent stride = layer.stride;
    if (!is_image && window.height != 1) return fault(Code::bad_window, window.height, 1);
    const std::uint32_t height = is_image ? input.sizes[0] : 1;
    const std::uint32_t width = input.sizes[input.rank - 2];
    if (auto bad = check_axis(height, window.height, stride.height, layer.padding)) return *bad;
    if (auto bad = check_axis(width, window.width, stride.width, layer.padding)) return *bad;
    const std::uint32_t rows =
        window_positions(height, window.height, stride.height, layer.padding);
    const std::uint32_t columns =
        window_positions(width, window.width, stride.width, layer.padding);
    return is_image ? Shape{rows, columns, channels} : Shape{columns, channels};
}

Result<LayerSizes, ModelFault> pool_globally(const Layer& layer, Shape input) noexcept {
    if (auto bad = check_rank(layer, input)) return *bad;
    for (const std::uint32_t side : input.axes().first(input.rank - 1)) {
        if (side > UINT16_MAX) return fault(Code::bad_window, side, UINT16_MAX);
    }
    return LayerSizes{{input.axes().back()}};
}

/// A layer whose weights are `rows` rows, with `gates` columns for each unit.
Result<LayerSizes, ModelFault> with_weights(const Layer& layer, Shape output, std::uint64_t rows,
                                            std::uint32_t gates = 1) noexcept {
    if (layer.units == 0 || rows == 0) return fault(Code::no_units);
    if (output.values() > limits::layer_values) {
        return fault(Code::layer_too_large, output.values(), limits::layer_values);
    }
    const std::uint32_t columns = gates * layer.units;
    const std::uint64_t weights = rows * columns;
    if (weights > limits::parameters) {
        return fault(Code::too_many_parameters, weights, limits::parameters);
    }
    return LayerSizes{output, static_cast<std::uint32_t>(weights), layer.bias ? columns : 0};
}

bool has_known_settings(const Layer& layer) noexcept {
    const bool multiplies = layer.type == LayerType::dense || is_convolution(layer.type);
    const bool activates = multiplies || layer.type == LayerType::activation;
    return layer.activation <= (activates ? Activation::softmax : Activation::linear) &&
           (!layer.bias || multiplies || layer.type == LayerType::lstm) &&
           layer.padding <= Padding::same && layer.initializer <= Initializer::he_normal;
}

Result<LayerSizes, ModelFault> sizes_of(const Layer& layer, Shape input) noexcept {
    const std::uint32_t channels = input.axes().back();
    switch (layer.type) {
        case LayerType::dense:
            if (input.rank != 1) return fault(Code::needs_flat_input, input.rank);
            return with_weights(layer, {layer.units}, channels);
        case LayerType::conv1d:
        case LayerType::conv2d: {
            const auto output = slide(layer, input, layer.units);
            if (!output) return output.fault();
            const std::uint64_t taps = std::uint64_t{layer.window.height} * layer.window.width;
            return with_weights(layer, *output, taps * channels);
        }
        case LayerType::max_pool1d:
        case LayerType::max_pool2d:
        case LayerType::average_pool1d:
        case LayerType::average_pool2d: {
            const auto output = slide(layer, input, channels);
            if (!output) return output.fault();
            return LayerSizes{*output};
        }
        case LayerType::global_average_pool1d:
        case LayerType::global_average_pool2d: return pool_globally(layer, input);
        case LayerType::flatten: return LayerSizes{{input.values()}};
        case LayerType::activation: return LayerSizes{input};
        case LayerType::dropout:
            if (layer.rate >= 0 && layer.rate < 1) return LayerSizes{input};
            return fault(Code::bad_rate);
        case LayerType::batch_norm:
            if (layer.rate >= 0 && layer.rate <= 1 && layer.epsilon > 0 &&
                std::isfinite(layer.epsilon)) {
                return LayerSizes{input, channels, channels, 2 * channels};
            }
            return fault(Code::bad_batch_norm);
        case LayerType::embedding:
            if (input.rank != 1) return fault(Code::misplaced_embedding);
            if (layer.vocabulary > limits::vocabulary) {
                return fault(Code::layer_too_large, layer.vocabulary, limits::vocabulary);
            }
            return with_weights(layer, {channels, layer.units}, layer.vocabulary);
        case LayerType::lstm:
            if (auto bad = check_rank(layer, input)) return *bad;
            return with_weights(
                layer, layer.return_sequences ? Shape{input.sizes[0], layer.units} : layer.units,
                std::uint64_t{channels} + layer.units, 4);
    }
    return fault(Code::unknown_setting);
}

Result<ModelSizes, ModelFault> measure_layers(const Architecture& architecture) noexcept {
    ModelSizes model{.output = architecture.input};
    std::uint32_t last_learner = 0;
    for (std::uint32_t index = 0; index < architecture.layers.size(); ++index) {
        const auto at_layer = [index](ModelFault found) {
            found.layer = index;
            return found;
        };
        const Layer& layer = architecture.layers[index];
        if (layer.type == LayerType::embedding && index > 0) {
            return at_layer(fault(Code::misplaced_embedding));
        }
        if (layer.frozen && model.parameters > model.frozen_parameters) {
            return at_layer(fault(Code::misplaced_frozen, last_learner));
        }
        const auto sizes = measure(layer, model.output);
        if (!sizes) return at_layer(sizes.fault());
        model.output = sizes->output;
        model.parameters += sizes->parameters();
        if (layer.frozen) model.frozen_parameters = model.parameters;
        if (sizes->weights > 0) last_learner = index;
        if (model.parameters > limits::parameters) {
            return at_layer(fault(Code::too_many_parameters, model.parameters, limits::parameters));
        }
    }
    return model;
}

}  // namespace

std::uint32_t Shape::values() const noexcept {
    std::uint64_t product = 1;
    for (const std::uint32_t size : axes()) {
        product = std::min<std::uint64_t>(product * size, UINT32_MAX);
    }
    return static_cast<std::uint32_t>(product);
}

Result<LayerSizes, ModelFault> measure(const Layer& layer, Shape input) noexcept {
    if (!has_known_settings(layer)) return fault(Code::unknown_setting);
    auto sizes = sizes_of(layer, input);
    if (sizes && layer.activation == Activation::softmax &&
        (sizes->output.rank != 1 || sizes->output.values() == 1)) {
        return fault(Code::misplaced_softmax);
    }
    return sizes;
}

Result<ModelSizes, ModelFault> measure(const Architecture& architecture) noexcept {
    const Shape& input = architecture.input;
    if (input.rank == 0 || input.rank > input.sizes.size() || input.values() == 0 ||
        input.values() > limits::layer_values) {
        return fault(Code::bad_input_shape, 0, limits::layer_values);
    }
    if (architecture.layers.size() > limits::layers) {
        return fault(Code::too_many_layers, architecture.layers.size(), limits::layers);
    }
    auto model = measure_layers(architecture);
    if (model && model->parameters == 0) return fault(Code::no_parameters);
    return model;
}

ModelSizes measure_first(const Architecture& architecture, std::size_t layers) noexcept {
    return *measure_layers({architecture.input, architecture.layers.first(layers)});
}

std::size_t frozen_layers(const Architecture& architecture) noexcept {
    std::size_t count = architecture.layers.size();
    while (count > 0 && !architecture.layers[count - 1].frozen) --count;
    return count;
}

}  // namespace fedling
