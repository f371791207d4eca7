#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/core.h>
#include <protozero/pbf_reader.hpp>

#include <fedling/spec/limits.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "formats/model_builder.hpp"
#include "formats/onnx/fields.hpp"
#include "formats/onnx/graph.hpp"

namespace fedling::exchange::onnx {
namespace {

namespace fs = std::filesystem;
using protozero::pbf_wire_type;

constexpr std::size_t most_entries = 1U << 16;
constexpr std::size_t most_axes = 8;

/// The fields of one message. protozero only asserts a field's wire type, so this checks it.
class Message {
public:
    explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

    /// The last value of a field, as protobuf has it.
    [[nodiscard]] std::string_view bytes(auto field) const {
        std::string_view last;
        each(field, [&](protozero::pbf_reader& reader) { last = bytes_at(reader); });
        return last;
    }
    [[nodiscard]] std::string text(auto field) const { return std::string(bytes(field)); }
    [[nodiscard]] Message child(auto field) const { return Message(bytes(field)); }
    [[nodiscard]] std::int64_t integer(auto field) const {
        const Sizes values = integers(field);
        return values.empty() ? 0 : values.back();
    }

    template <typename Item = Message>
    [[nodiscard]] std::vector<Item> list(auto field) const {
        std::vector<Item> items;
        each(field, [&](protozero::pbf_reader& reader) {
            if (items.size() == most_entries) throw protozero::invalid_length_exception();
            items.emplace_back(bytes_at(reader));
        });
        return items;
    }

    [[nodiscard]] Sizes integers(auto field) const {
        Sizes values;
        each(field, [&](protozero::pbf_reader& reader) {
            if (reader.wire_type() == pbf_wire_type::varint) {
                return values.push_back(reader.get_int64());
            }
            expect_bytes(reader);
            for (const std::int64_t value : reader.get_packed_int64()) values.push_back(value);
        });
        return values;
    }

    /// The values of a field of floats and one of integers, of which a sound message has one.
    [[nodiscard]] std::vector<double> numbers(auto floats, auto whole_numbers) const {
        std::vector<double> values;
        each(floats, [&](protozero::pbf_reader& reader) {
            if (reader.wire_type() == pbf_wire_type::fixed32) {
                return values.push_back(reader.get_float());
            }
            expect_bytes(reader);
            for (const float value : reader.get_packed_float()) values.push_back(value);
        });
        for (const std::int64_t value : integers(whole_numbers)) {
            values.push_back(static_cast<double>(value));
        }
        return values;
    }

    [[nodiscard]] std::map<std::string, std::string> entries(auto field) const {
        std::map<std::string, std::string> result;
        for (const Message& entry : list(field)) {
            result[entry.text(EntryField::key)] = entry.text(EntryField::value);
        }
        return result;
    }

private:
    void each(auto field, const auto& take) const {
        protozero::pbf_reader reader = reader_;
        while (reader.next(static_cast<std::uint32_t>(field))) take(reader);
    }

    static void expect_bytes(const protozero::pbf_reader& reader) {
        if (reader.wire_type() == pbf_wire_type::length_delimited) return;
        throw protozero::unknown_pbf_wire_type_exception();
    }

    static std::string_view bytes_at(protozero::pbf_reader& reader) {
        expect_bytes(reader);
        const protozero::data_view view = reader.get_view();
        return {view.data(), view.size()};
    }

    protozero::pbf_reader reader_;
};

template <typename Element>
std::vector<double> values_in(std::string_view bytes) {
    std::vector<double> values(bytes.size() / sizeof(Element));
    for (std::size_t index = 0; index < values.size(); ++index) {
        Element element;
        std::memcpy(&element, bytes.data() + index * sizeof(Element), sizeof(Element));
        values[index] = static_cast<double>(element);
    }
    return values;
}

bool leaves_its_folder(const fs::path& relative) {
    return relative.empty() || relative.has_root_path() || *relative.begin() == "..";
}

class Parser {
public:
    explicit Parser(const fs::path& path) : path_(path), file_(path.string()) {}

    Graph graph_of(const Message& model) {
        Graph graph{.producer = model.text(ModelField::producer_name),
                    .metadata = model.entries(ModelField::metadata)};
        for (const Message& opset : model.list(ModelField::opset_import)) {
            if (!is_standard(opset.bytes(OpsetField::domain))) continue;
            graph.opset = opset.integer(OpsetField::version);
        }
        if (model.bytes(ModelField::graph).empty() || graph.opset == 0) throw damaged();
        const Message body = model.child(ModelField::graph);
        for (const Message& node : body.list(GraphField::node)) {
            graph.nodes.push_back(node_of(node));
        }
        for (const Message& tensor : body.list(GraphField::initializer)) {
            graph.initializers[tensor.text(TensorField::name)] = tensor_of(tensor);
        }
        for (const Message& input : body.list(GraphField::input)) {
            Port port = port_of(input);
            // Older files list their weights among the inputs.
            if (!graph.initializers.contains(port.name)) graph.inputs.push_back(std::move(port));
        }
        for (const Message& output : body.list(GraphField::output)) {
            graph.outputs.push_back(port_of(output));
        }
        return graph;
    }

    [[nodiscard]] InputError damaged() const {
        return InputError({file_, "", "is not an ONNX or .keras file, or is cut short or damaged",
                           "give what torch.onnx.export or Keras's model.save wrote"});
    }

private:
    static bool is_standard(std::string_view domain) {
        return domain.empty() || domain == "ai.onnx";
    }

    static Port port_of(const Message& value) {
        const Message type = value.child(ValueField::type).child(TypeField::tensor_type);
        Port port{value.text(ValueField::name), type.integer(TensorTypeField::element_type)};
        for (const Message& axis : type.child(TensorTypeField::shape).list(ShapeField::dimension)) {
            port.sizes.push_back(std::max<std::int64_t>(axis.integer(DimensionField::value), 0));
        }
        return port;
    }

    Node node_of(const Message& message) {
        Node node;
        node.file = file_;
        node.name = message.text(NodeField::name);
        node.type = message.text(NodeField::op_type);
        const std::string domain = message.text(NodeField::domain);
        if (!is_standard(domain)) node.type = domain + '.' + node.type;
        node.inputs = message.list<std::string>(NodeField::input);
        node.outputs = message.list<std::string>(NodeField::output);
        for (const Message& attribute : message.list(NodeField::attribute)) {
            node.attributes[attribute.text(AttributeField::name)] = attribute_of(attribute);
        }
        return node;
    }

    Node::Attribute attribute_of(const Message& message) {
        using Field = AttributeField;
        if (!message.bytes(Field::tensor).empty()) return {tensor_of(message.child(Field::tensor))};
        Node::Attribute attribute{.text = message.text(Field::text)};
        for (const std::string& text : message.list<std::string>(Field::texts)) {
            attribute.text += (attribute.text.empty() ? "" : ",") + text;
        }
        Tensor& numbers = attribute.numbers;
        numbers.values = message.numbers(Field::real, Field::integer);
        if (numbers.values.size() != 1) {
            numbers.values = message.numbers(Field::reals, Field::integers);
            numbers.sizes = {std::ssize(numbers.values)};
        }
        return attribute;
    }

    Tensor tensor_of(const Message& message) {
        const std::string place = "tensor " + in_quotes(message.bytes(TensorField::name));
        const std::int64_t type = message.integer(TensorField::data_type);
        Tensor tensor{message.integers(TensorField::dims)};
        const std::int64_t count = count_of(tensor.sizes);
        if (tensor.sizes.size() > most_axes || count > room_) {
            throw InputError({file_, place, "makes the model too large",
                              fmt::format("keep to {} weights", limits::parameters)});
        }
        room_ -= count;
        // Dropout's flag is the one truth value that a supported graph has.
        constexpr std::int64_t flag = 9;
        if (type != element::float32 && type != element::int32 && type != element::int64 &&
            type != flag) {
            throw InputError(
                {file_, place,
                 fmt::format("has ONNX's data type {}, and only float32 is supported", type),
                 "export the model in float32, without quantising it"});
        }
        const std::size_t size = count * (type == flag ? 1 : type == element::int64 ? 8 : 4);
        const std::string_view raw =
            message.integer(TensorField::data_location) == 0
                ? message.bytes(TensorField::raw_data)
                : external_bytes(message.entries(TensorField::external_data), size, place);
        if (raw.size() == size) {
            tensor.values = type == element::float32 ? values_in<float>(raw)
                            : type == element::int32 ? values_in<std::int32_t>(raw)
                            : type == element::int64 ? values_in<std::int64_t>(raw)
                                                     : values_in<std::uint8_t>(raw);
        } else {
            tensor.values = message.numbers(TensorField::float_data, type == element::int64
                                                                         ? TensorField::int64_data
                                                                         : TensorField::int32_data);
        }
        if (std::ssize(tensor.values) != count) throw damaged();
        return tensor;
    }

    std::string_view external_bytes(std::map<std::string, std::string> entries, std::size_t size,
                                    const std::string& place) {
        const auto number = [&](const char* key, std::size_t value) {
            const std::string& digits = entries[key];
            const char* const end = digits.data() + digits.size();
            const auto parsed = std::from_chars(digits.data(), end, value);
            if (!digits.empty() && (parsed.ptr != end || parsed.ec != std::errc{})) throw damaged();
            return value;
        };
        const std::size_t offset = number("offset", 0);
        const fs::path source = locate(entries["location"], place);
        if (source != external_path_) {
            external_ = read_file(source, largest_import_bytes);
            external_path_ = source;
        }
        if (number("length", size) != size || offset > external_.size() ||
            size > external_.size() - offset) {
            throw InputError({file_, place, "is not all in " + in_quotes(entries["location"]),
                              "copy both files again, from the same export"});
        }
        return std::string_view(external_).substr(offset, size);
    }

    [[nodiscard]] fs::path locate(const std::string& location, const std::string& place) const {
        const auto refuse = [&](const char* fault) {
            return InputError({file_, place,
                               fmt::format("is kept in {}, which {}", in_quotes(location), fault),
                               "put the file of weights itself beside the .onnx file"});
        };
        constexpr const char* outside = "is outside the model's folder";
        const fs::path relative = fs::path(location).lexically_normal();
        if (leaves_its_folder(relative) || location.find('\0') != std::string::npos) {
            throw refuse(outside);
        }
        std::error_code error;
        const fs::path folder = fs::canonical(fs::absolute(path_).parent_path(), error);
        fs::path source = error ? fs::path() : fs::canonical(folder / relative, error);
        if (error) throw refuse("cannot be found");
        // Any part of the path may have been a link.
        if (leaves_its_folder(source.lexically_relative(folder))) throw refuse(outside);
        if (!fs::is_regular_file(source, error)) throw refuse("is not a plain file");
        return source;
    }

    const fs::path& path_;
    std::string file_;
    std::int64_t room_ = limits::parameters + (1U << 20);  // Shapes are tensors too.
    fs::path external_path_;
    std::string external_;
};

}  // namespace

Graph parse_graph(std::string_view bytes, const fs::path& path) {
    Parser parser(path);
    try {
        return parser.graph_of(Message(bytes));
    } catch (const protozero::exception&) {
        throw parser.damaged();
    }
}

}  // namespace fedling::exchange::onnx
