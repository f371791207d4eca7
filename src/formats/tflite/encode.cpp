// Debian packages no TFLite schema to generate code from, so tables are built field by field.

#include <algorithm>
#include <string_view>

#include <flatbuffers/flatbuffer_builder.h>

#include "formats/tflite/graph.hpp"

namespace fedling::exchange::tflite {
namespace {

using Offset = flatbuffers::Offset<void>;
/// A field of a table. Each table lists its first fields in the schema's order, and `Absent()`
/// stands for one that keeps its default.
using Field = std::variant<std::int8_t, std::int32_t, float, Offset>;
using Absent = Offset;

class Encoder {
public:
    explicit Encoder(const Graph& graph) : graph_(graph) {}

    std::string finish() {
        constexpr std::int32_t schema_version = 3;
        buffers_.push_back(table({}));  // By convention, that of every tensor with no data.
        const Offset subgraph = table({each(graph_.tensors, &Encoder::tensor),
                                       integers({graph_.input}), integers({graph_.output}),
                                       each(graph_.operators, &Encoder::operation), text("main")});
        const Offset metadata = each(graph_.metadata, &Encoder::metadata_entry);
        const Offset signature =
            table({port(graph_.input), port(graph_.output), text("serving_default")});
        builder_.Finish(table({schema_version, each(codes_, &Encoder::operator_code),
                               list({subgraph}), text("Exported by Fedling"), list(buffers_),
                               Absent(), metadata, list({signature})}),
                        "TFL3");
        return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
    }

private:
    Offset table(const std::vector<Field>& fields) {
        const flatbuffers::uoffset_t start = builder_.StartTable();
        flatbuffers::voffset_t index = 0;
        for (const Field& field : fields) {
            const flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(index++);
            std::visit([&](auto value) { add(slot, value); }, field);
        }
        return builder_.EndTable(start);
    }
    void add(flatbuffers::voffset_t slot, Offset value) { builder_.AddOffset(slot, value); }
    void add(flatbuffers::voffset_t slot, auto value) { builder_.AddElement(slot, value); }

    Offset list(const std::vector<Offset>& items) { return builder_.CreateVector(items).Union(); }
    Offset integers(const Integers& values) { return builder_.CreateVector(values).Union(); }
    Offset text(const std::string& value) { return builder_.CreateString(value).Union(); }

    Offset each(const auto& items, auto encode_item) {
        std::vector<Offset> offsets;
        offsets.reserve(items.size());
        for (const auto& item : items) offsets.push_back((this->*encode_item)(item));
        return list(offsets);
    }

    std::int32_t buffer(std::string_view bytes) {
        if (bytes.empty()) return 0;
        constexpr std::size_t alignment = 16;  // Kernels read constants where they lie.
        builder_.ForceVectorAlignment(bytes.size(), 1, alignment);
        const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
        buffers_.push_back(table({builder_.CreateVector(data, bytes.size()).Union()}));
        return static_cast<std::int32_t>(buffers_.size() - 1);
    }

    Offset tensor(const TensorEntry& entry) {
        return table({integers(entry.shape), static_cast<std::int8_t>(entry.element),
                      buffer(entry.bytes), entry.name.empty() ? Absent() : text(entry.name)});
    }

    Offset operation(const Operator& step) {
        const auto index = std::ranges::find(codes_, step.builtin.code) - codes_.begin();
        if (index == std::ssize(codes_)) codes_.push_back(step.builtin.code);
        std::vector<Field> options;
        for (const Option& option : step.options) {
            std::visit([&options](auto value) { options.emplace_back(value); }, option);
        }
        return table({static_cast<std::int32_t>(index), integers(step.inputs),
                      integers(step.outputs), static_cast<std::int8_t>(step.builtin.options),
                      step.builtin.options == 0 ? Absent() : table(options)});
    }

    /// The code stands twice: as a byte for older runtimes, and in full.
    Offset operator_code(std::uint8_t code) {
        constexpr std::int32_t version = 1;
        return table({static_cast<std::int8_t>(code), Absent(), version, std::int32_t{code}});
    }

    Offset metadata_entry(const std::pair<std::string, std::string>& entry) {
        return table({text(entry.first), buffer(entry.second)});
    }

    Offset port(std::int32_t tensor) {
        return list({table({text(graph_.tensors[tensor].name), tensor})});
    }

    const Graph& graph_;
    flatbuffers::FlatBufferBuilder builder_;
    std::vector<Offset> buffers_;
    std::vector<std::uint8_t> codes_;
};

}  // namespace

std::string encode(const Graph& graph) {
    return Encoder(graph).finish();
}

}  // namespace fedling::exchange::tflite
