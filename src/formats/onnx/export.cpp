#include <fedling/formats/exchange.hpp>

#include "formats/layer_views.hpp"
#include "formats/onnx/fields.hpp"
#include "formats/onnx/writer.hpp"

namespace fedling {
namespace exchange::onnx {
namespace {

/// Keras's `[inputs][i, f, c, o][units]` as ONNX's gates i, o, f, c, each `[units][inputs]`.
Tensor in_onnx_gates(std::span<const float> values, std::int64_t inputs, std::int64_t units) {
    Tensor gates =
        transposed(picked(tensor_of({inputs, 4, units}, values), 1, {0, 3, 1, 2}), {1, 2, 0});
    gates.sizes = {1, 4 * units, inputs};
    return gates;
}

class Exporter {
public:
    std::string encode(const ModelFile& model) {
        const std::vector<LayerView> views = views_of(model);
        const Schema& schema = model.schema;
        shape_ = model.model.input;
        if (!schema.fills.empty()) {
            value_ = graph_.node(
                "Where", {graph_.node("IsNaN", {value_}),
                          graph_.floats(tensor_of(sizes_of(shape_), schema.fills)), value_});
        }
        scale("Sub", schema.feature_scalings, &Scaling::offset);
        scale("Mul", schema.feature_scalings, &Scaling::factor);
        for (const LayerView& view : views) {
            add_layer(view);
            activate(view.layer.activation);
            shape_ = view.output;
        }
        put_channels_first(false);
        scale("Div", schema.target_scalings, &Scaling::factor);
        scale("Add", schema.target_scalings, &Scaling::offset);
        return graph_.finish(sizes_of(model.model.input), value_, sizes_of(shape_),
                             metadata_of(schema));
    }

private:
    /// Adds a node that takes the latest value, and then the constants.
    void apply(const char* type, const std::vector<Tensor>& constants = {},
               const GraphWriter::Attributes& attributes = {}, std::size_t output = 0) {
        std::vector<std::string> inputs{value_};
        for (const Tensor& constant : constants) inputs.push_back(graph_.floats(constant));
        value_ = graph_.node(type, inputs, attributes, output);
    }

    void scale(const char* type, const std::vector<Scaling>& scalings, float Scaling::* member) {
        if (!scalings.empty()) apply(type, {scaling_tensor(scalings, member, shape_)});
    }

    void transpose(const Sizes& order) { apply("Transpose", {}, {{"perm", order}}); }

    /// ONNX's convolutions and pools take their channels first, and all else here takes them last.
    void put_channels_first(bool first) {
        if (shape_.rank > 1 && first != has_channels_first_) {
            transpose(shape_.rank == 2 ? Sizes{0, 2, 1}
                      : first          ? Sizes{0, 3, 1, 2}
                                       : Sizes{0, 2, 3, 1});
        }
        has_channels_first_ = first && shape_.rank > 1;
    }

    void add_layer(const LayerView& view) {
        const Layer& layer = view.layer;
        switch (layer.type) {
            case LayerType::dense: {
                std::vector constants{tensor_of({view.input.values(), layer.units}, view.weights)};
                if (layer.bias) constants.push_back(view.biases_or_zeros(layer.units));
                return apply("Gemm", constants);
            }
            case LayerType::conv1d:
            case LayerType::conv2d: return add_conv(view);
            case LayerType::max_pool1d:
            case LayerType::max_pool2d: return slide("MaxPool", view, {});
            case LayerType::average_pool1d:
            case LayerType::average_pool2d: return slide("AveragePool", view, {});
            case LayerType::global_average_pool1d:
            case LayerType::global_average_pool2d:
                put_channels_first(true);
                apply("GlobalAveragePool");
                has_channels_first_ = false;
                return apply("Flatten");
            case LayerType::flatten: put_channels_first(false); return apply("Flatten");
            case LayerType::batch_norm: return add_batch_norm(view);
            case LayerType::embedding: return add_embedding(view);
            case LayerType::lstm: return add_lstm(view);
            case LayerType::dropout:
            case LayerType::activation: return;
        }
    }

    void activate(Activation activation) {
        switch (activation) {
            case Activation::linear: return;
            case Activation::relu: return apply("Relu");
            case Activation::sigmoid: return apply("Sigmoid");
            case Activation::tanh: return apply("Tanh");
            case Activation::softmax: return apply("Softmax");
        }
    }

    /// The padding is spelt out, since runtimes differ over `auto_pad` with a stride.
    void slide(const char* type, const LayerView& view, const std::vector<Tensor>& constants) {
        put_channels_first(true);
        Sizes kernel;
        Sizes strides;
        Sizes pads;
        const auto axes = view.window_axes();
        for (const WindowAxis& axis : std::span(axes).last(shape_.rank - 1)) {
            pads.insert(pads.begin() + std::ssize(kernel), axis.before);
            pads.push_back(axis.after);
            kernel.push_back(axis.window);
            strides.push_back(axis.stride);
        }
        apply(type, constants, {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}});
    }

    void add_conv(const LayerView& view) {
        std::vector constants{transposed(view.kernel(), {3, 2, 0, 1})};
        if (shape_.rank == 2) constants[0].sizes.erase(constants[0].sizes.begin() + 2);
        if (view.layer.bias) constants.push_back(view.biases_or_zeros(view.layer.units));
        slide("Conv", view, constants);
    }

    void add_batch_norm(const LayerView& view) {
        put_channels_first(true);
        const std::int64_t channels = std::ssize(view.weights);
        apply("BatchNormalization",
              {tensor_of({channels}, view.weights), tensor_of({channels}, view.biases),
               tensor_of({channels}, view.statistics.first(channels)),
               tensor_of({channels}, view.statistics.last(channels))},
              {{"epsilon", view.layer.epsilon}, {"momentum", view.layer.rate}});
    }

    void add_embedding(const LayerView& view) {
        apply("Cast", {}, {{"to", element::int64}});
        const Tensor table = tensor_of({view.layer.vocabulary, view.layer.units}, view.weights);
        value_ = graph_.node("Gather", {graph_.floats(table), value_});
    }

    void add_lstm(const LayerView& view) {
        const std::int64_t units = view.layer.units;
        const std::int64_t inputs = view.input.sizes[1];
        std::vector constants{in_onnx_gates(view.weights.first(4 * units * inputs), inputs, units),
                              in_onnx_gates(view.weights.last(4 * units * units), units, units)};
        if (view.layer.bias) {
            constants.push_back({{1, 8 * units}, in_onnx_gates(view.biases, 1, units).values});
            constants.back().values.resize(8 * units);  // The state's own bias is 0.
        }
        transpose(std::exchange(has_channels_first_, false) ? Sizes{2, 0, 1} : Sizes{1, 0, 2});
        const bool keeps_steps = view.layer.return_sequences;
        apply("LSTM", constants, {{"hidden_size", units}}, keeps_steps ? 0 : 1);
        // Either output has an axis for the direction.
        value_ = graph_.node("Squeeze", {value_, graph_.integers({keeps_steps ? 1 : 0})});
        if (keeps_steps) transpose({1, 0, 2});
    }

    GraphWriter graph_;
    std::string value_ = GraphWriter::input_name;
    Shape shape_;
    bool has_channels_first_ = false;
};

}  // namespace
}  // namespace exchange::onnx

std::string encode_onnx(const ModelFile& model) {
    return exchange::onnx::Exporter().encode(model);
}

}  // namespace fedling
