#include <fedling/spec/architecture.hpp>

#include <algorithm>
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

/// The shape that sliding the layer's window over `input` gives.
Result<Shape, ModelFault> slide(const Layer& layer, Shape input, std::uint32_t channels) noexcept {
    if (input.rank != 3) return fault(Code::needs_image_input, input.rank);
    const Extent window = layer.window;
    const Extent stride = layer.stride;
    const std::uint32_t height = input.sizes[0];
    const std::uint32_t width = input.sizes[1];
    if (auto bad = check_axis(height, window.height, stride.height, layer.padding)) return *bad;
    if (auto bad = check_axis(width, window.width, stride.width, layer.padding)) return *bad;
    return Shape{window_positions(height, window.height, stride.height, layer.padding),
                 window_positions(width, window.width, stride.width, layer.padding), channels};
}

Result<LayerSizes, ModelFault> with_weights(const Layer& layer, Shape output,
                                            std::uint64_t fan_in) noexcept {
    if (layer.units == 0) return fault(Code::no_units);
    if (output.values() > limits::layer_values) {
        return fault(Code::layer_too_large, output.values(), limits::layer_values);
    }
    const std::uint64_t weights = fan_in * layer.units;
    if (weights > limits::parameters) {
        return fault(Code::too_many_parameters, weights, limits::parameters);
    }
    if (layer.activation == Activation::softmax && (output.rank != 1 || layer.units == 1)) {
        return fault(Code::misplaced_softmax);
    }
    return LayerSizes{output, static_cast<std::uint32_t>(weights), layer.bias ? layer.units : 0};
}

bool has_known_settings(const Layer& layer) noexcept {
    const bool activates = layer.type == LayerType::dense || layer.type == LayerType::conv2d;
    return layer.activation <= (activates ? Activation::softmax : Activation::linear) &&
           layer.padding <= Padding::same && layer.initializer <= Initializer::he_normal;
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
    switch (layer.type) {
        case LayerType::dense:
            if (input.rank != 1) return fault(Code::needs_flat_input, input.rank);
            return with_weights(layer, {layer.units}, input.values());
        case LayerType::conv2d: {
            const auto output = slide(layer, input, layer.units);
            if (!output) return output.fault();
            const std::uint64_t taps = std::uint64_t{layer.window.height} * layer.window.width;
            return with_weights(layer, *output, taps * input.sizes[2]);
        }
        case LayerType::max_pool2d:
        case LayerType::average_pool2d: {
            const auto output = slide(layer, input, input.sizes[2]);
            if (!output) return output.fault();
            return LayerSizes{*output};
        }
        case LayerType::flatten: return LayerSizes{{input.values()}};
        case LayerType::dropout:
            if (layer.rate >= 0 && layer.rate < 1) return LayerSizes{input};
            return fault(Code::bad_rate);
    }
    return fault(Code::unknown_setting);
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
    ModelSizes model{.output = input};
    for (std::uint32_t index = 0; index < architecture.layers.size(); ++index) {
        const auto at_layer = [index](ModelFault found) {
            found.layer = index;
            return found;
        };
        const auto layer = measure(architecture.layers[index], model.output);
        if (!layer) return at_layer(layer.fault());
        model.output = layer->output;
        model.parameters += layer->weights + layer->biases;
        if (model.parameters > limits::parameters) {
            return at_layer(fault(Code::too_many_parameters, model.parameters, limits::parameters));
        }
    }
    if (model.parameters == 0) return fault(Code::no_parameters);
    return model;
}

}  // namespace fedling
