#include "formats/onnx/writer.hpp"

#include <protozero/pbf_builder.hpp>

#include "formats/onnx/fields.hpp"

namespace fedling::exchange::onnx {
namespace {

using protozero::pbf_builder;

// Those of ONNX 1.8, which every maintained runtime reads.
constexpr std::int64_t ir_version = 7;
constexpr std::int64_t opset_version = 13;

void write_port(pbf_builder<GraphField>& graph, GraphField field, const char* name,
                const Sizes& sizes) {
    pbf_builder<ValueField> value(graph, field);
    value.add_string(ValueField::name, name);
    pbf_builder<TypeField> type(value, ValueField::type);
    pbf_builder<TensorTypeField> tensor(type, TypeField::tensor_type);
    tensor.add_int64(TensorTypeField::element_type, element::float32);
    pbf_builder<ShapeField> shape(tensor, TensorTypeField::shape);
    using Dimension = pbf_builder<DimensionField>;
    Dimension(shape, ShapeField::dimension).add_string(DimensionField::name, "batch");
    for (const std::int64_t size : sizes) {
        Dimension(shape, ShapeField::dimension).add_int64(DimensionField::value, size);
    }
}

void write_value(pbf_builder<AttributeField>& attribute, std::int64_t value) {
    attribute.add_int64(AttributeField::integer, value);
    attribute.add_int64(AttributeField::type, attribute_type::integer);
}

void write_value(pbf_builder<AttributeField>& attribute, float value) {
    attribute.add_float(AttributeField::real, value);
    attribute.add_int64(AttributeField::type, attribute_type::real);
}

void write_value(pbf_builder<AttributeField>& attribute, const Sizes& values) {
    for (const std::int64_t value : values) attribute.add_int64(AttributeField::integers, value);
    attribute.add_int64(AttributeField::type, attribute_type::integers);
}

}  // namespace

template <typename Element>
std::string GraphWriter::constant(const Sizes& sizes, std::int64_t type,
                                  const std::vector<Element>& values) {
    std::string name = "constant_" + std::to_string(values_++);
    pbf_builder<GraphField> graph(graph_);
    pbf_builder<TensorField> tensor(graph, GraphField::initializer);
    for (const std::int64_t size : sizes) tensor.add_int64(TensorField::dims, size);
    tensor.add_int64(TensorField::data_type, type);
    tensor.add_string(TensorField::name, name);
    tensor.add_bytes(TensorField::raw_data, reinterpret_cast<const char*>(values.data()),
                     values.size() * sizeof(Element));
    return name;
}

std::string GraphWriter::floats(const Tensor& tensor) {
    return constant(tensor.sizes, element::float32, tensor.floats());
}

std::string GraphWriter::integers(const Sizes& values) {
    return constant({std::ssize(values)}, element::int64, values);
}

std::string GraphWriter::node(const char* type, const std::vector<std::string>& inputs,
                              const Attributes& attributes, std::size_t output) {
    std::vector<std::string> outputs(output);
    outputs.push_back(type + ('_' + std::to_string(values_++)));
    write_node(type, inputs, outputs, attributes);
    return outputs.back();
}

void GraphWriter::write_node(const char* type, const std::vector<std::string>& inputs,
                             const std::vector<std::string>& outputs,
                             const Attributes& attributes) {
    pbf_builder<GraphField> graph(graph_);
    pbf_builder<NodeField> entry(graph, GraphField::node);
    for (const std::string& input : inputs) entry.add_string(NodeField::input, input);
    for (const std::string& output : outputs) entry.add_string(NodeField::output, output);
    entry.add_string(NodeField::name, outputs.back());
    entry.add_string(NodeField::op_type, type);
    for (const auto& named : attributes) {
        pbf_builder<AttributeField> attribute(entry, NodeField::attribute);
        attribute.add_string(AttributeField::name, named.first);
        std::visit([&attribute](const auto& value) { write_value(attribute, value); },
                   named.second);
    }
}

std::string GraphWriter::finish(const Sizes& input_sizes, const std::string& output,
                                const Sizes& output_sizes,
                                const std::vector<std::pair<std::string, std::string>>& metadata) {
    write_node("Identity", {output}, {output_name}, {});
    pbf_builder<GraphField> graph(graph_);
    graph.add_string(GraphField::name, "model");
    write_port(graph, GraphField::input, input_name, input_sizes);
    write_port(graph, GraphField::output, output_name, output_sizes);

    std::string bytes;
    pbf_builder<ModelField> model(bytes);
    model.add_int64(ModelField::ir_version, ir_version);
    model.add_string(ModelField::producer_name, producer);
    model.add_message(ModelField::graph, graph_);
    pbf_builder<OpsetField>(model, ModelField::opset_import)
        .add_int64(OpsetField::version, opset_version);
    for (const auto& [key, value] : metadata) {
        pbf_builder<EntryField> entry(model, ModelField::metadata);
        entry.add_string(EntryField::key, key);
        entry.add_string(EntryField::value, value);
    }
    return bytes;
}

}  // namespace fedling::exchange::onnx
