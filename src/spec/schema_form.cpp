#include <fedling/spec/schema_form.hpp>

#include <cmath>
#include <limits>

#include <fedling/spec/fields.hpp>
#include <fedling/spec/limits.hpp>

namespace fedling {
namespace {

void layout_fields(auto& layout, auto visit) noexcept {
    visit(layout.features, layout.targets, layout.columns, layout.target_columns, layout.classes);
}

void summary_fields(auto& summary, auto visit) noexcept {
    visit(summary.rows);
    layout_fields(summary.layout, visit);
    visit(summary.moments);
}

void schema_fields(auto& schema, auto visit) noexcept {
    layout_fields(schema.layout, visit);
    visit(schema.feature_scalings, schema.target_scalings, schema.fills);
}

bool none_or(std::uint32_t expected, const auto& list) noexcept {
    return list.empty() || list.size() == expected;
}

bool consistent(const RowLayout& layout) noexcept {
    return layout.features <= limits::layer_values && layout.targets <= limits::layer_values &&
           layout.classes.size() <= limits::classes &&
           layout.classes.empty() == (layout.targets > 0) &&
           none_or(layout.features, layout.columns) &&
           (layout.targets == 0 || none_or(layout.targets, layout.target_columns));
}

/// Whether float32 values could have given these moments. It keeps the pooled scaling finite.
bool plausible(const Moments& moments, std::uint32_t rows) noexcept {
    constexpr double largest = std::numeric_limits<float>::max();
    return moments.count <= rows && std::abs(moments.mean) <= largest && moments.m2 >= 0 &&
           moments.m2 <= largest * largest * static_cast<double>(moments.count);
}

}  // namespace

std::optional<std::uint32_t> LabelFinder::index_of(std::string_view label) noexcept {
    for (std::uint32_t tried = 0; tried < list_.size(); ++tried) {
        if (next_ == list_.end()) *this = LabelFinder(list_);
        const std::uint32_t index = next_index_++;
        const bool found = *next_ == label;
        ++next_;
        if (found) return index;
    }
    return std::nullopt;
}

void write_label(ByteWriter& writer, std::string_view label) noexcept {
    FEDLING_ASSERT(label.size() <= limits::label_bytes);
    writer.write(static_cast<std::uint8_t>(label.size()));
    writer.write_bytes(bytes_of(label));
}

void encode(ByteWriter& writer, const LabelList& list) noexcept {
    writer.write(list.size());
    writer.write_bytes(list.entries());
}

void decode(ByteReader& reader, LabelList& list) noexcept {
    const auto count = reader.read<std::uint32_t>();
    const Bytes start = reader.rest();
    for (std::uint32_t index = 0; index < count && reader.ok(); ++index) {
        static_cast<void>(reader.read_bytes(reader.read<std::uint8_t>()));
    }
    list = reader.ok() ? LabelList(count, start.first(start.size() - reader.rest().size()))
                       : LabelList();
}

void encode(ByteWriter& writer, const SummaryView& summary) noexcept {
    summary_fields(summary, WriteFields{writer});
    writer.write_bytes(summary.terms);
}

void encode(ByteWriter& writer, const SchemaView& schema) noexcept {
    schema_fields(schema, WriteFields{writer});
    writer.write_bytes(schema.terms);
}

std::optional<SummaryView> parse_summary(Bytes bytes) noexcept {
    ByteReader reader(bytes);
    SummaryView summary;
    summary_fields(summary, ReadFields{reader});
    summary.terms = reader.rest();
    const RowLayout& layout = summary.layout;
    if (!reader.ok() || summary.rows == 0 || summary.rows > limits::rows || !consistent(layout) ||
        !none_or(layout.features + layout.targets, summary.moments)) {
        return std::nullopt;
    }
    for (std::uint32_t column = 0; column < summary.moments.size(); ++column) {
        if (!plausible(summary.moments[column], summary.rows)) return std::nullopt;
    }
    return summary;
}

std::optional<SchemaView> parse_schema(Bytes bytes) noexcept {
    ByteReader reader(bytes);
    SchemaView schema;
    schema_fields(schema, ReadFields{reader});
    schema.terms = reader.rest();
    const RowLayout& layout = schema.layout;
    const auto covers = [](std::uint32_t columns, const PackedArray<Scaling>& scalings) {
        return scalings.size() == 1 || none_or(columns, scalings);
    };
    if (!reader.ok() || !consistent(layout) || !covers(layout.features, schema.feature_scalings) ||
        !covers(layout.targets, schema.target_scalings) ||
        !none_or(layout.features, schema.fills)) {
        return std::nullopt;
    }
    return schema;
}

}  // namespace fedling
