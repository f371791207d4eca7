#include <fedling/data/arrays.hpp>

#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>

#include "data/columns.hpp"

namespace fedling {
namespace {

std::uint32_t width_of(std::size_t rows, std::size_t values, const char* what) {
    if (rows == 0 || rows > limits::rows || values == 0 || values % rows != 0 ||
        values / rows > limits::layer_values) {
        throw InputError({"", "", fmt::format("{} {} do not make {} rows", values, what, rows),
                          "give every sample a row of features, and its label or targets"});
    }
    return static_cast<std::uint32_t>(values / rows);
}

Table table_of(std::size_t rows, std::vector<float> features) {
    const std::uint32_t width = width_of(rows, features.size(), "features");
    return {.rows = static_cast<std::uint32_t>(rows),
            .shape = {width},
            .features = std::move(features)};
}

Dataset with_labels(Table table, CategoryBuilder labels) {
    table.labels = labels.finish();
    if (table.labels.codes.size() != table.rows) {
        throw InputError(
            {"", "",
             fmt::format("there are {} labels for {} rows", table.labels.codes.size(), table.rows),
             "give each row one label; for numeric targets, use floats"});
    }
    return Dataset(std::move(table));
}

CategoryBuilder builder_of(const std::vector<std::string>& labels) {
    CategoryBuilder builder;
    for (const std::string& label : labels) {
        if (builder.add_again(label)) continue;
        check_name(label, "", "a label");
        builder.add(label, canonical_label(label));
    }
    return builder;
}

}  // namespace

Dataset make_dataset(std::size_t rows, std::vector<float> features) {
    return Dataset(table_of(rows, std::move(features)));
}

Dataset make_dataset(std::size_t rows, std::vector<float> features,
                     const std::vector<std::int64_t>& labels) {
    CategoryBuilder builder;
    for (const std::int64_t label : labels) builder.add(std::to_string(label));
    return with_labels(table_of(rows, std::move(features)), std::move(builder));
}

Dataset make_dataset(std::size_t rows, std::vector<float> features,
                     const std::vector<std::string>& labels) {
    return with_labels(table_of(rows, std::move(features)), builder_of(labels));
}

Dataset make_text_dataset(std::vector<std::string> sentences,
                          const std::vector<std::string>& labels) {
    Table table{.shape = {0}, .sentences = std::move(sentences)};
    for (const std::string& sentence : table.sentences) {
        ++table.rows;
        if (!is_utf8(sentence)) throw not_utf8("", fmt::format("sentence {}", table.rows));
    }
    if (labels.empty()) return Dataset(std::move(table));
    return with_labels(std::move(table), builder_of(labels));
}

Dataset make_dataset(std::size_t rows, std::vector<float> features, std::vector<float> targets) {
    Table table = table_of(rows, std::move(features));
    table.target_count = width_of(rows, targets.size(), "targets");
    table.targets = std::move(targets);
    return Dataset(std::move(table));
}

}  // namespace fedling
