#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "formats/onnx/fields.hpp"
#include "formats/onnx/layers.hpp"

namespace fedling::exchange::onnx {
namespace {

constexpr std::int64_t oldest_opset = 9;

/// Whether the graph's input has its channels before its other axes. The first node that cares
/// about axes shows it.
bool takes_channels_first(const Graph& graph) {
    const std::size_t rank = graph.inputs[0].sizes.size();
    if (rank < 3 || graph.producer == producer) return false;
    for (const Node& node : graph.nodes) {
        if (node.type == "Conv" || node.type == "BatchNormalization" ||
            node.type.ends_with("Pool")) {
            return true;
        }
        // A Pad's list is transposed too, but has only two axes.
        const Sizes order = node.type == "Transpose" ? node.integers("perm") : Sizes{};
        if (order.size() == rank) return rank == 4 && order != Sizes{0, 3, 1, 2};
        if (node.type == "Gemm" || node.type == "MatMul" || node.type == "LSTM" ||
            (rank == 3 && (node.type == "Unsqueeze" || node.type == "Reshape") &&
             !node.inputs.empty() && node.inputs[0] == graph.inputs[0].name)) {
            break;
        }
    }
    // No node shows it, as when an image is only flattened. Images have few channels.
    constexpr std::int64_t most_channels = 4;
    const Sizes& sizes = graph.inputs[0].sizes;
    return rank == 4 && (sizes[1] <= most_channels || sizes[3] > most_channels);
}

/// A constant, or the places of an activation (see `LayerReader`).
struct Value {
    Tensor tensor;
    bool is_activation = false;
    bool is_truncated = false;  ///< Cast to integers, as only an embedding's indices may be.
    Sizes pads;                 ///< Of a Pad node, which the next Conv takes over.
};

class GraphReader {
public:
    GraphReader(Graph graph, ModelBuilder& builder)
        : graph_(std::move(graph)),
          builder_(builder),
          batch_(batch_of(graph_, builder)),
          layers_(builder, batch_) {
        for (auto& [name, tensor] : graph_.initializers) {
            room_ += std::ssize(tensor.values);
            values_[name] = {std::move(tensor)};
        }
    }

    void read() {
        read_input();
        for (const Node& node : graph_.nodes) {
            builder_.move_to(node.place());
            node.check(!node.outputs.empty());
            read_node(node);
            node.refuse_unread_attributes();
        }
        read_output();
    }

private:
    static std::int64_t batch_of(const Graph& graph, ModelBuilder& builder) {
        if (graph.opset < oldest_opset) {
            builder.unsupported(fmt::format("an operator set older than {}", oldest_opset));
        }
        if (graph.inputs.size() != 1 || graph.outputs.size() != 1) {
            builder.unsupported(fmt::format("a graph with {} and {}",
                                            counted(graph.inputs.size(), "input"),
                                            counted(graph.outputs.size(), "output")));
        }
        const Port& input = graph.inputs[0];
        builder.move_to("input " + in_quotes(input.name));
        if (input.sizes.size() < 2) builder.unsupported("an input with no axis for the batch");
        // Two rows show any node that mixes them.
        return input.sizes[0] == 0 ? 2 : input.sizes[0];
    }

    void read_input() {
        const Port& input = graph_.inputs[0];
        if (input.element_type != element::float32 && input.element_type != element::int32 &&
            input.element_type != element::int64) {
            builder_.unsupported(
                fmt::format("an input of ONNX's data type {}", input.element_type));
        }
        const bool moves_channels = takes_channels_first(graph_);
        Sizes sizes(input.sizes.begin() + 1, input.sizes.end());
        if (moves_channels) std::rotate(sizes.begin(), sizes.begin() + 1, sizes.end());
        builder_.set_input(sizes);
        if (moves_channels && sizes.back() > 1) {
            builder_.note(
                fmt::format("the input is now {}, with its channels last", describe(sizes)));
        }
        store(input.name,
              {moves_channels ? layers_.channels_first() : layers_.channels_last(), true});
    }

    void read_output() {
        const std::string& name = graph_.outputs[0].name;
        builder_.move_to("output " + in_quotes(name));
        const auto output = values_.find(name);
        if (output == values_.end() || !output->second.is_activation ||
            output->second.is_truncated || !output->second.pads.empty()) {
            builder_.unsupported("an output that is not a layer's");
        }
        const Tensor places = layers_.settled(tensor_of(output->second));
        if (places.values == layers_.channels_last().values) return;
        if (builder_.shape().rank == 1 || places.values != layers_.channels_first().values) {
            builder_.unsupported("an output in another order than its layer's");
        }
        builder_.note("the outputs now have their channels last");
    }

    /// An activation that a later layer has replaced keeps only its sizes, until it is used again.
    const Tensor& tensor_of(Value& value) {
        const std::int64_t missing = count_of(value.tensor.sizes) - std::ssize(value.tensor.values);
        take_room(missing);
        value.tensor.values.resize(count_of(value.tensor.sizes), LayerReader::stale);
        return value.tensor;
    }

    void take_room(std::int64_t values) {
        room_ -= values;
        if (room_ < 0) builder_.unsupported("a batch this large, in place of a batch of 1,");
    }

    void store(const std::string& name, Value value) {
        take_room(std::ssize(value.tensor.values));
        if (!name.empty()) values_[name] = std::move(value);
    }

    void read_node(const Node& node) {
        Call call{node};
        std::vector<std::size_t> activations;
        Value marks;  // Those of the activation among the inputs, if there is one.
        for (const std::string& name : node.inputs) {
            const auto found = values_.find(name);
            node.check(name.empty() || found != values_.end());
            call.inputs.push_back(name.empty() ? nullptr : &tensor_of(found->second));
            if (name.empty() || !found->second.is_activation) continue;
            activations.push_back(call.inputs.size() - 1);
            marks.is_activation = true;
            marks.is_truncated = marks.is_truncated || found->second.is_truncated;
            if (!found->second.pads.empty()) marks.pads = found->second.pads;
        }
        if (!marks.pads.empty() && node.type != "Conv") node.unsupported("a Pad before this node");
        const bool only_first = activations == std::vector<std::size_t>{0};
        const bool may_move =
            activations.empty() ||
            (node.type == "Concat" ? activations.size() == call.inputs.size() : only_first);
        if (std::optional<Tensor> moved = may_move ? rearrange(call, room_) : std::nullopt) {
            if (node.type == "Cast" && node.integer("to", 0) != element::float32) {
                marks.is_truncated = marks.is_activation;
            }
            if (node.type == "Shape") marks = {};
            marks.tensor = std::move(*moved);
            return store(node.outputs[0], std::move(marks));
        }
        if (activations.empty()) node.unsupported("this operator, on weights,");
        if (activations.size() > 1) node.unsupported("joining two branches");
        if (marks.is_truncated && node.type != "Gather") node.unsupported("a cast to integers");
        if (node.type == "Pad" && only_first) {
            return store(node.outputs[0], {call.input(0), true, false, pads_of(call)});
        }
        replace_activations(node, layers_.add(call, activations[0], marks.pads));
    }

    /// Those of the spatial axes, or none if all are 0.
    static Sizes pads_of(const Call& call) {
        const Node& node = call.node;
        Sizes pads = call.list(1, "pads");
        const std::int64_t rank = call.input(0).rank();
        if (call.optional(3) != nullptr) node.unsupported("a list of axes");
        node.check(std::ssize(pads) == 2 * rank);
        node.require("mode", "constant");
        node.require("value", 0);
        if (std::ranges::count(pads, 0) == 2 * rank) return {};
        if (const Tensor* fill = call.optional(2);
            fill != nullptr && fill->values != std::vector{0.0}) {
            node.unsupported("padding with a value other than 0");
        }
        if (rank < 3 || pads[0] != 0 || pads[1] != 0 || pads[rank] != 0 || pads[rank + 1] != 0) {
            node.unsupported("padding the batch or the channels");
        }
        pads.erase(pads.begin() + rank, pads.begin() + rank + 2);
        pads.erase(pads.begin(), pads.begin() + 2);
        return pads;
    }

    void replace_activations(const Node& node, std::vector<Tensor> outputs) {
        for (auto& entry : values_) {
            if (!entry.second.is_activation) continue;
            room_ += std::ssize(std::exchange(entry.second.tensor.values, std::vector<double>()));
        }
        for (std::size_t index = 0; index < node.outputs.size(); ++index) {
            // Any further output, such as an LSTM's cell state, may be named but not used.
            Tensor places = index < outputs.size() ? std::move(outputs[index]) : Tensor{{1}};
            store(node.outputs[index], {std::move(places), true});
        }
    }

    Graph graph_;
    ModelBuilder& builder_;
    std::int64_t batch_;
    LayerReader layers_;
    std::map<std::string, Value> values_;
    std::int64_t room_ = 2 * LayerReader::most_places;  // For values that the file does not hold.
};

}  // namespace
}  // namespace fedling::exchange::onnx

namespace fedling::exchange {

void import_onnx(std::string_view bytes, const std::filesystem::path& path, ModelBuilder& builder) {
    onnx::Graph graph = onnx::parse_graph(bytes, path);
    if (graph.producer == onnx::producer)
        builder.set_names(names_from(graph.metadata, path.string()));
    onnx::GraphReader(std::move(graph), builder).read();
}

}  // namespace fedling::exchange
