#include "runtime/schema_bytes.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/class_order.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "runtime/term_pool.hpp"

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

Terms terms_in(Bytes bytes) {
    if (auto terms = parse_terms(bytes)) return *std::move(terms);
    throw InputError({.cause = "the federation's list of words or categories is damaged"});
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
    if (with_moments && data.words() != nullptr) moments.resize(input.values());
    moments.insert(moments.end(), summary.target_moments.begin(), summary.target_moments.end());
    Terms terms{.categories = summary.categories};
    if (data.words() != nullptr) {
        terms.words = words_to_share(std::move(summary.words), data.words()->rules);
        summary.features = input.values();
    }
    const std::vector<std::byte> encoded_terms = encode_terms(terms);
    const SummaryView view{
        .rows = summary.rows,
        .layout = {.features = summary.features, .targets = data.table().target_count},
        .moments = packed(moments),
        .terms = encoded_terms};
    return encode_named(view, summary, summary.file);
}

DataSummary decode_summary(const SummaryView& summary) {
    const RowLayout& layout = summary.layout;
    const std::vector<Moments> moments = copy_of(summary.moments);
    const auto first_target = moments.begin() + (moments.empty() ? 0 : layout.features);
    Terms terms = terms_in(summary.terms);
    return {.file = "the workers' data",
            .rows = summary.rows,
            .columns = copy_of(layout.columns),
            .targets = copy_of(layout.target_columns),
            .classes = copy_of(layout.classes),
            .feature_moments = {moments.begin(), first_target},
            .target_moments = {first_target, moments.end()},
            .features = layout.features,
            .categories = std::move(terms.categories),
            .words = std::move(terms.words)};
}

std::vector<std::byte> encode_schema(Schema schema, const RowLayout& layout) {
    Terms terms{.categories = schema.categories, .fills_missing = !schema.fills.empty()};
    for (const std::string& word : schema.vocabulary) terms.words.push_back({word});
    const std::vector<std::byte> encoded_terms = encode_terms(terms);
    // Summaries are matched against this layout, so it leaves out the inputs of categories.
    const auto cut = [&](auto& list) {
        list.resize(std::min<std::size_t>(list.size(), layout.features));
    };
    cut(schema.columns);
    cut(schema.feature_scalings);
    cut(schema.fills);
    const SchemaView view{.layout = layout,
                          .feature_scalings = packed(schema.feature_scalings),
                          .target_scalings = packed(schema.target_scalings),
                          .fills = packed(schema.fills),
                          .terms = encoded_terms};
    return encode_named(view, schema, {});
}

Schema decode_schema(const SchemaView& schema) {
    Terms terms = terms_in(schema.terms);
    Schema result{.columns = copy_of(schema.layout.columns),
                  .targets = copy_of(schema.layout.target_columns),
                  .classes = copy_of(schema.layout.classes),
                  .feature_scalings = copy_of(schema.feature_scalings),
                  .target_scalings = copy_of(schema.target_scalings),
                  .fills = copy_of(schema.fills),
                  .categories = std::move(terms.categories)};
    for (WordCount& entry : terms.words) result.vocabulary.push_back(std::move(entry.word));
    add_category_inputs(result, schema.layout.features, terms.fills_missing);
    return result;
}

}  // namespace fedling
