#include "runtime/schema_bytes.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/class_order.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

std::vector<std::string> copy_of(LabelList list) {
    std::vector<std::string> labels;
    for (const std::string_view label : list) labels.emplace_back(label);
    return labels;
}

template <typename T>
std::vector<T> copy_of(const PackedArray<T>& array) {
    std::vector<T> values(array.size());
    for (std::uint32_t index = 0; index < array.size(); ++index) values[index] = array[index];
    return values;
}

template <typename T>
PackedArray<T> packed(const std::vector<T>& values) {
    return PackedArray<T>(std::span(values));
}

/// Encodes a summary or a schema, with the names that `names` has for its layout.
std::vector<std::byte> encode_named(auto form, const auto& names, const std::string& file) {
    const LabelStore columns(names.columns, file);
    const LabelStore targets(names.targets, file);
    const LabelStore classes(names.classes, file);
    form.layout.columns = columns.list();
    form.layout.target_columns = targets.list();
    form.layout.classes = classes.list();
    std::vector<std::byte> bytes = written_by([&](ByteWriter& writer) { encode(writer, form); });
    if (bytes.size() > limits::document_bytes) {
        throw InputError({.file = file,
                          .cause = fmt::format("its names and statistics take {} bytes, and a "
                                               "federation can share {}",
                                               bytes.size(), limits::document_bytes),
                          .fix = "use data.divide_by in place of data.standardize"});
    }
    return bytes;
}

}  // namespace

LabelStore::LabelStore(const std::vector<std::string>& labels, const std::string& file)
    : count_(static_cast<std::uint32_t>(labels.size())) {
    for (const std::string& label : labels) {
        if (label.size() <= limits::label_bytes) continue;
        throw InputError({.file = file,
                          .cause = fmt::format("the name {} is longer than {} bytes",
                                               in_quotes(label), limits::label_bytes),
                          .fix = "shorten it"});
    }
    entries_ = written_by([&](ByteWriter& writer) {
        for (const std::string& label : labels) write_label(writer, label);
    });
}

std::vector<std::byte> encode_summary(const Split& rows, Shape input, bool with_moments) {
    const Dataset& data = rows.train;
    if (data.empty() || (!data.has_labels() && data.table().target_count == 0)) {
        throw InputError(
            {.file = data.file(), .cause = "has no rows with labels or targets to train on"});
    }
    check_shape(data, input);
    DataSummary summary = summarize(data, with_moments);
    if (!rows.test.empty()) {
        check_shape(rows.test, input);
        // The model must have an output for a class that only the held-out rows have.
        const std::vector<std::string> trained = std::exchange(summary.classes, {});
        std::ranges::set_union(trained, summarize(rows.test, false).classes,
                               std::back_inserter(summary.classes), class_precedes);
    }
    std::vector<Moments> moments = summary.feature_moments;
    moments.insert(moments.end(), summary.target_moments.begin(), summary.target_moments.end());
    const SummaryView view{
        .rows = summary.rows,
        .layout = {.features = data.feature_count(), .targets = data.table().target_count},
        .moments = packed(moments)};
    return encode_named(view, summary, summary.file);
}

DataSummary decode_summary(const SummaryView& summary) {
    const RowLayout& layout = summary.layout;
    const std::vector<Moments> moments = copy_of(summary.moments);
    const auto first_target = moments.begin() + (moments.empty() ? 0 : layout.features);
    return {.file = "the workers' data",
            .rows = summary.rows,
            .columns = copy_of(layout.columns),
            .targets = copy_of(layout.target_columns),
            .classes = copy_of(layout.classes),
            .feature_moments = {moments.begin(), first_target},
            .target_moments = {first_target, moments.end()}};
}

std::vector<std::byte> encode_schema(const Schema& schema, const RowLayout& layout) {
    const SchemaView view{.layout = layout,
                          .feature_scalings = packed(schema.feature_scalings),
                          .target_scalings = packed(schema.target_scalings),
                          .fills = packed(schema.fills)};
    return encode_named(view, schema, {});
}

Schema decode_schema(const SchemaView& schema) {
    return {.columns = copy_of(schema.layout.columns),
            .targets = copy_of(schema.layout.target_columns),
            .classes = copy_of(schema.layout.classes),
            .feature_scalings = copy_of(schema.feature_scalings),
            .target_scalings = copy_of(schema.target_scalings),
            .fills = copy_of(schema.fills)};
}

}  // namespace fedling
