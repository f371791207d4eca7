#include <fedling/runtime/features.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/images.hpp>
#include <fedling/support/csv_cell.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/npy_writer.hpp"
#include "data/numbers.hpp"

namespace fedling {
namespace {

Model backbone_of(ModelFile contents, std::optional<std::uint32_t> drop) {
    std::vector<Layer>& layers = contents.model.layers;
    const std::size_t frozen = frozen_layers(contents.model.architecture());
    const std::size_t dropped = drop.value_or(frozen > 0 ? layers.size() - frozen : 1);
    if (dropped >= layers.size()) {
        throw InputError({.cause = fmt::format("dropping {} of the model's {} leaves none", dropped,
                                               counted(layers.size(), "layer")),
                          .fix = "give --drop a smaller number"});
    }
    layers.resize(layers.size() - dropped);
    contents.parameters.resize(
        measure_first(contents.model.architecture(), layers.size()).parameters);
    for (Layer& layer : layers) layer.frozen = false;  // A model must have something to train.
    contents.loss = Loss::mean_squared_error;
    contents.schema.targets.clear();
    contents.schema.classes.clear();
    contents.schema.target_scalings.clear();
    return Model(std::move(contents));
}

void append_numbers(std::string& text, std::span<const float> values) {
    for (const float value : values) {
        std::array<char, 24> digits{};
        char* const first = digits.data();
        text.append(first, std::to_chars(first, first + digits.size(), value).ptr) += ',';
    }
}

/// With the first `width` features, and any labels or targets.
std::string encode_csv(const Dataset& data, std::size_t width) {
    const Table& table = data.table();
    // Beside labels, the files' names would be taken for a feature.
    const bool has_answers = data.has_labels() || table.target_count > 0;
    const auto files = has_answers ? std::vector<std::string>() : image_names(data);
    std::string text = files.empty() ? "" : "file,";
    for (std::size_t column = 1; column <= width; ++column)
        text += fmt::format("feature_{},", column);
    if (data.has_labels()) {
        text +=
            (table.target_columns.size() == 1 ? csv_cell(table.target_columns[0]) : "label") + ',';
    }
    for (std::size_t column = 0; column < table.target_count; ++column) {
        text += table.target_columns.empty() ? fmt::format("target_{}", column + 1)
                                             : csv_cell(table.target_columns[column]);
        text += ',';
    }
    text.back() = '\n';
    std::vector<float> values(data.feature_count());
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        if (!files.empty()) text += csv_cell(files[row]) + ',';
        data.read_features(row, values);
        append_numbers(text, std::span(values).first(width));
        append_numbers(text, data.targets(row));
        if (data.has_labels()) text += label_cell(data.label(row)) + ',';
        text.back() = '\n';
    }
    return text;
}

}  // namespace

Dataset extract_features(const Model& model, const Dataset& data, std::optional<std::uint32_t> drop,
                         Executor* executor) {
    Predictions outputs = backbone_of(model.contents(), drop).predict(data, executor);
    const Table& from = data.table();
    Table table{.rows = data.size(),
                .shape = {outputs.columns},
                .features = std::move(outputs.values),
                .target_count = from.target_count,
                .target_columns = from.target_columns,
                .origins = {{.file = data.file()}}};
    const auto chosen = [&data](const Categories& all) {
        Categories some{all.column, all.names};
        for (std::uint32_t row = 0; row < data.size(); ++row)
            some.codes.push_back(all.codes[data.table_row(row)]);
        return some;
    };
    if (data.has_labels()) table.labels = chosen(from.labels);
    for (const Categories& group : from.groups) table.groups.push_back(chosen(group));
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        table.targets.insert(table.targets.end(), data.targets(row).begin(),
                             data.targets(row).end());
    }
    return Dataset(std::move(table));
}

std::filesystem::path labels_path(const std::filesystem::path& matrix) {
    return std::filesystem::path(matrix).replace_extension(".labels.csv");
}

void save_features(const Dataset& features, const std::filesystem::path& path) {
    const std::size_t width = features.feature_count();
    if (features.empty() || width == 0)
        throw InputError({.cause = "there are no features to save"});
    if (lower_case(path.extension().string()) != ".npy") {
        return replace_file(path, bytes_of(encode_csv(features, width)));
    }
    std::vector<float> values(features.size() * width);
    for (std::uint32_t row = 0; row < features.size(); ++row) {
        features.read_features(row, std::span(values).subspan(row * width, width));
    }
    replace_file(path, bytes_of(encode_npy(values, features.size(), width)));
    if (features.has_labels() || features.table().target_count > 0) {
        replace_file(labels_path(path), bytes_of(encode_csv(features, 0)));
    }
}

}  // namespace fedling
