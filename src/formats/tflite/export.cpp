// Uses only operators that TFLite Micro has too.

#include <algorithm>

#include <fmt/core.h>

#include <fedling/formats/exchange.hpp>

#include "formats/layer_views.hpp"
#include "formats/tflite/graph.hpp"

namespace fedling {
namespace exchange::tflite {
namespace {

using Id = std::int32_t;

constexpr std::int8_t no_activation = 0;
constexpr std::int8_t fused_relu = 1;

Integers narrow(const Sizes& sizes) {
    return {sizes.begin(), sizes.end()};
}

/// With a batch of one.
Integers shape_of(Shape shape) {
    Integers sizes = narrow(sizes_of(shape));
    sizes.insert(sizes.begin(), 1);
    return sizes;
}

class Exporter {
public:
    std::string encode(const ModelFile& model) {
        const std::vector<LayerView> views = views_of(model);
        const Schema& schema = model.schema;
        const Shape input = model.model.input;
        Id value = graph_.input = tensor({shape_of(input), Element::float32, "", "input"});
        if (!schema.fills.empty()) {
            const Id is_present = node(builtin::equal, {value, value}, shape(value));
            graph_.tensors[is_present].element = Element::boolean;
            const Id fills = constant(tensor_of(sizes_of(input), schema.fills));
            value = node(builtin::select, {is_present, value, fills}, shape(value));
        }
        if (const std::vector<Scaling>& scalings = schema.feature_scalings; !scalings.empty()) {
            value = with(builtin::sub, value, scaling_tensor(scalings, &Scaling::offset, input));
            value = with(builtin::mul, value, scaling_tensor(scalings, &Scaling::factor, input));
        }
        for (const LayerView& view : views) value = add_layer(view, value);
        if (const std::vector<Scaling>& scalings = schema.target_scalings; !scalings.empty()) {
            const Shape output = views.back().output;
            Tensor factors = scaling_tensor(scalings, &Scaling::factor, output);
            for (double& factor : factors.values) factor = 1 / factor;
            value = with(builtin::mul, value, factors);
            value = with(builtin::add, value, scaling_tensor(scalings, &Scaling::offset, output));
        }
        graph_.output = value;
        graph_.tensors[value].name = "output";
        graph_.metadata = metadata_of(schema);
        return tflite::encode(graph_);
    }

private:
    Id tensor(TensorEntry entry) {
        graph_.tensors.push_back(std::move(entry));
        return static_cast<Id>(graph_.tensors.size() - 1);
    }

    template <typename Value>
    Id constant(Integers sizes, Element element, const std::vector<Value>& values) {
        const auto* const bytes = reinterpret_cast<const char*>(values.data());
        return tensor({std::move(sizes), element, {bytes, values.size() * sizeof(Value)}});
    }
    Id constant(const Tensor& values) {
        return constant(narrow(values.sizes), Element::float32, values.floats());
    }
    Id integers(const Integers& values) {
        return constant({static_cast<Id>(values.size())}, Element::int32, values);
    }

    [[nodiscard]] Integers shape(Id value) const { return graph_.tensors[value].shape; }

    Id node(Builtin builtin, Integers inputs, Integers output, std::vector<Option> options = {}) {
        const Id result = tensor({std::move(output)});
        graph_.operators.push_back({builtin, std::move(inputs), {result}, std::move(options)});
        return result;
    }
    Id each(Builtin builtin, Id value) { return node(builtin, {value}, shape(value)); }
    Id each(Builtin builtin, Id left, Id right) {
        return node(builtin, {left, right}, shape(left));
    }
    Id with(Builtin builtin, Id value, const Tensor& other) {
        return each(builtin, value, constant(other));
    }

    Id reshape(Id value, const Integers& sizes) {
        return shape(value) == sizes ? value
                                     : node(builtin::reshape, {value, integers(sizes)}, sizes);
    }

    /// Into equal parts along the second axis.
    Integers split(Id value, Id parts) {
        if (parts == 1) return {value};
        Integers sizes = shape(value);
        sizes[1] /= parts;
        Integers outputs(parts);
        for (Id& output : outputs) output = tensor({sizes});
        graph_.operators.push_back({builtin::split, {integers({1}), value}, outputs, {parts}});
        return outputs;
    }

    /// Along the second axis. TFLite Micro joins at most ten tensors at a time.
    Id concatenate(std::span<const Id> values) {
        constexpr std::size_t most = 10;
        if (values.size() == 1) return values[0];
        const std::size_t group = (values.size() + most - 1) / most;
        Integers inputs;
        Integers sizes = shape(values[0]);
        sizes[1] = 0;
        for (; !values.empty(); values = values.subspan(std::min(group, values.size()))) {
            inputs.push_back(concatenate(values.first(std::min(group, values.size()))));
            sizes[1] += shape(inputs.back())[1];
        }
        return node(builtin::concatenation, inputs, sizes, {1});
    }

    Id add_layer(const LayerView& view, Id value) {
        const Layer& layer = view.layer;
        const Integers output = shape_of(view.output);
        const bool fuses = layer.activation == Activation::relu && !view.weights.empty();
        const std::int8_t fused = fuses ? fused_relu : no_activation;
        switch (layer.type) {
            case LayerType::dense:
                value = node(builtin::fully_connected,
                             {value, matrix(view, layer.units), biases(view, layer.units)}, output,
                             {fused});
                break;
            case LayerType::conv1d:
            case LayerType::conv2d:
                value = slide(builtin::conv, view,
                              {value, constant(transposed(view.kernel(), {3, 0, 1, 2})),
                               biases(view, layer.units)},
                              {fused});
                break;
            case LayerType::max_pool1d:
            case LayerType::max_pool2d: return pool(builtin::max_pool, view, value);
            case LayerType::average_pool1d:
            case LayerType::average_pool2d: return pool(builtin::average_pool, view, value);
            case LayerType::global_average_pool1d:
                return node(builtin::mean, {value, integers({1})}, output);
            case LayerType::global_average_pool2d:
                return node(builtin::mean, {value, integers({1, 2})}, output);
            case LayerType::flatten: return reshape(value, output);
            case LayerType::batch_norm: return normalize(view, value);
            case LayerType::embedding: return embed(view, value);
            case LayerType::lstm: return unroll(view, value);
            case LayerType::dropout:
            case LayerType::activation: break;
        }
        return fuses ? value : activate(layer.activation, value);
    }

    Id activate(Activation activation, Id value) {
        switch (activation) {
            case Activation::linear: break;
            case Activation::relu: return each(builtin::relu, value);
            case Activation::sigmoid: return each(builtin::logistic, value);
            case Activation::tanh: return each(builtin::tanh, value);
            case Activation::softmax: return node(builtin::softmax, {value}, shape(value), {1.0F});
        }
        return value;
    }

    /// The layer's weights as `[out][in]`.
    Id matrix(const LayerView& view, std::int64_t outputs) {
        const Sizes sizes{std::ssize(view.weights) / outputs, outputs};
        return constant(transposed(tensor_of(sizes, view.weights), {1, 0}));
    }
    Id biases(const LayerView& view, std::int64_t outputs) {
        return constant(view.biases_or_zeros(outputs));
    }

    /// A sequence goes through as an image of height 1.
    Id slide(Builtin builtin, const LayerView& view, Integers inputs, std::vector<Option> options) {
        const Layer& layer = view.layer;
        const std::int8_t padding = layer.padding == Padding::same ? 0 : 1;
        options.insert(options.begin(), {padding, Id{layer.stride.width}, Id{layer.stride.height}});
        inputs[0] = reshape(inputs[0], shape_of(as_image(view.input)));
        return reshape(node(builtin, inputs, shape_of(as_image(view.output)), options),
                       shape_of(view.output));
    }

    Id pool(Builtin builtin, const LayerView& view, Id value) {
        return slide(builtin, view, {value},
                     {Id{view.layer.window.width}, Id{view.layer.window.height}});
    }

    Id normalize(const LayerView& view, Id value) {
        const Affine affine = affine_of(view);
        const Sizes channels{std::ssize(affine.factors)};
        value = with(builtin::mul, value, {channels, affine.factors});
        return with(builtin::add, value, {channels, affine.addends});
    }

    Id embed(const LayerView& view, Id value) {
        const Id indices = each(builtin::cast, value);
        graph_.tensors[indices].element = Element::int32;
        const Id table =
            constant(tensor_of({view.layer.vocabulary, view.layer.units}, view.weights));
        return node(builtin::gather, {table, indices}, shape_of(view.output));
    }

    /// TFLite's own LSTM keeps its state from one row to the next, unless its user knows to reset
    /// it.
    Id unroll(const LayerView& view, Id sequence) {
        constexpr std::uint32_t most_steps = 4096;
        if (view.input.sizes[0] > most_steps) {
            throw InputError({.cause = fmt::format(
                                  "an LSTM of over {} steps is too long for TFLite", most_steps),
                              .fix = "pool the steps before it, or export the model to ONNX"});
        }
        const auto units = static_cast<Id>(view.layer.units);
        const Id weights = matrix(view, 4 * units);
        const Id bias = biases(view, 4 * units);
        Id state = constant({{1, units}, std::vector<double>(units)});
        Id cell = state;
        Integers states;
        sequence = reshape(sequence, shape_of(view.input.values()));
        for (const Id step : split(sequence, static_cast<Id>(view.input.sizes[0]))) {
            const Id inputs = concatenate(Integers{step, state});
            const Integers gates =
                split(node(builtin::fully_connected, {inputs, weights, bias}, {1, 4 * units}), 4);
            const auto gated = [&](Id gate, Id value) {
                return each(builtin::mul, each(builtin::logistic, gate), value);
            };
            const Id kept = gated(gates[1], cell);
            cell = each(builtin::add, kept, gated(gates[0], each(builtin::tanh, gates[2])));
            state = gated(gates[3], each(builtin::tanh, cell));
            states.push_back(state);
        }
        return view.layer.return_sequences ? reshape(concatenate(states), shape_of(view.output))
                                           : state;
    }

    Graph graph_;
};

}  // namespace
}  // namespace exchange::tflite

std::string encode_tflite(const ModelFile& model) {
    return exchange::tflite::Exporter().encode(model);
}

}  // namespace fedling
