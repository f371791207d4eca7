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

/// Of a sequence or an image.
std::uint32_t height_of(const Shape& shape) noexcept {
    return shape.rank == 3 ? shape.sizes[0] : 1;
}
std::uint32_t width_of(const Shape& shape) noexcept {
    return shape.sizes[shape.rank - 2];
}

std::optional<ModelFault> check_window(const Layer& layer, const Shape& input) noexcept {
    const Extent window = layer.window;
    if (input.rank == 2 && window.height != 1) return fault(Code::bad_window, window.height, 1);
    if (auto bad =
            check_axis(height_of(input), window.height, layer.stride.height, layer.padding)) {
        return bad;
    }
    return check_axis(width_of(input), window.width, layer.stride.width, layer.padding);
}

/// For the layers that take a sequence or an image.
std::optional<ModelFault> check_axes(const Layer& layer, const Shape& input) noexcept {
    const bool takes_steps = is_one_dimensional(layer.type) || layer.type == LayerType::lstm;
    if (input.rank != (takes_steps ? 2 : 3)) {
        return fault(takes_steps ? Code::needs_sequence_input : Code::needs_image_input,
                     input.rank);
    }
    if (is_convolution(layer.type) || is_pool(layer.type)) return check_window(layer, input);
    const std::uint32_t side = std::max(height_of(input), width_of(input));
    if (layer.type == LayerType::lstm || side <= UINT16_MAX) return std::nullopt;
    return fault(Code::bad_window, side, UINT16_MAX);
}

bool has_known_settings(const Layer& layer) noexcept {
    const bool multiplies = layer.type == LayerType::dense || is_convolution(layer.type);
    const bool activates = multiplies || layer.type == LayerType::activation;
    return layer.type <= LayerType::activation &&
           layer.activation <= (activates ? Activation::softmax : Activation::linear) &&
           (!layer.bias || multiplies || layer.type == LayerType::lstm) &&
           layer.padding <= Padding::same && layer.initializer <= Initializer::he_normal;
}

/// All that `output_shape` relies on.
std::optional<ModelFault> check_layer(const Layer& layer, const Shape& input) noexcept {
    if (!has_known_settings(layer)) return fault(Code::unknown_setting);
    switch (layer.type) {
        case LayerType::dense:
            if (input.rank != 1) return fault(Code::needs_flat_input, input.rank);
            break;
        case LayerType::dropout:
            if (layer.rate >= 0 && layer.rate < 1) break;
            return fault(Code::bad_rate);
        case LayerType::batch_norm:
            if (layer.rate >= 0 && layer.rate <= 1 && layer.epsilon > 0 &&
                std::isfinite(layer.epsilon)) {
                break;
            }
            return fault(Code::bad_batch_norm);
        case LayerType::embedding:
            if (input.rank != 1) return fault(Code::misplaced_embedding);
            if (layer.vocabulary <= limits::vocabulary) break;
            return fault(Code::layer_too_large, layer.vocabulary, limits::vocabulary);
        case LayerType::flatten:
        case LayerType::activation: break;
        default: return check_axes(layer, input);
    }
    return std::nullopt;
}

Shape slid(const Layer& layer, const Shape& input, std::uint32_t channels) noexcept {
    const auto positions = [&](std::uint32_t side, std::uint32_t window, std::uint32_t stride) {
        return (side - (layer.padding == Padding::same ? 1 : window)) / stride + 1;
    };
    const std::uint32_t columns =
        positions(width_of(input), layer.window.width, layer.stride.width);
    if (input.rank == 2) return {columns, channels};
    return {positions(height_of(input), layer.window.height, layer.stride.height), columns,
            channels};
}

/// The weights of each unit or, in an LSTM, of each gate.
std::uint64_t weight_rows(const Layer& layer, std::uint64_t channels) noexcept {
    if (layer.type == LayerType::embedding) return layer.vocabulary;
    if (layer.type == LayerType::lstm) return channels + layer.units;
    return is_convolution(layer.type) ? channels * layer.window.height * layer.window.width
                                      : channels;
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

Shape output_shape(const Layer& layer, const Shape& input) noexcept {
    const std::uint32_t channels = input.axes().back();
    if (is_convolution(layer.type)) return slid(layer, input, layer.units);
    if (is_pool(layer.type)) return slid(layer, input, channels);
    switch (layer.type) {
        case LayerType::dense: return layer.units;
        case LayerType::flatten: return input.values();
        case LayerType::embedding: return {channels, layer.units};
        case LayerType::lstm:
            return layer.return_sequences ? Shape{input.sizes[0], layer.units} : layer.units;
        case LayerType::global_average_pool1d:
        case LayerType::global_average_pool2d: return channels;
        default: return input;
    }
}

Result<LayerSizes, ModelFault> measure(const Layer& layer, Shape input) noexcept {
    if (const auto bad = check_layer(layer, input)) return *bad;
    const Shape output = output_shape(layer, input);
    if (layer.activation == Activation::softmax && (output.rank != 1 || output.values() == 1)) {
        return fault(Code::misplaced_softmax);
    }
    if (!has_weights(layer.type)) return LayerSizes{output};
    const std::uint32_t channels = input.axes().back();
    if (layer.type == LayerType::batch_norm)
        return LayerSizes{output, channels, channels, 2 * channels};

    const std::uint64_t rows = weight_rows(layer, channels);
    if (layer.units == 0 || rows == 0) return fault(Code::no_units);
    if (output.values() > limits::layer_values) {
        return fault(Code::layer_too_large, output.values(), limits::layer_values);
    }
    const std::uint32_t columns = layer.units * (layer.type == LayerType::lstm ? 4 : 1);
    if (rows * columns > limits::parameters) {
        return fault(Code::too_many_parameters, rows * columns, limits::parameters);
    }
    return LayerSizes{output, static_cast<std::uint32_t>(rows * columns), layer.bias ? columns : 0};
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
