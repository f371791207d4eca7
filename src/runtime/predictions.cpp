#include <fedling/runtime/predictions.hpp>

#include <array>
#include <charconv>

#include <fmt/core.h>

#include <fedling/support/csv_cell.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/npy_writer.hpp"

namespace fedling {
namespace {

/// The prefix keeps a name from reading as a number, or running as a spreadsheet's formula.
std::string heading(const Schema& schema, std::size_t column, std::size_t columns) {
    // A single output is the probability of the second class.
    if (!schema.classes.empty()) return "class_" + schema.classes.at(columns == 1 ? 1 : column);
    if (!schema.targets.empty()) return "predicted_" + schema.targets.at(column);
    return fmt::format("output_{}", column + 1);
}

std::string encode_csv(const Predictions& predictions, const Schema& schema,
                       std::span<const std::string> files) {
    std::string text = files.empty() ? "" : "file,";
    for (std::size_t column = 0; column < predictions.columns; ++column) {
        text += csv_cell(heading(schema, column, predictions.columns)) + ',';
    }
    text.back() = '\n';
    for (std::size_t row = 0; row < predictions.rows; ++row) {
        if (!files.empty()) text += csv_cell(files[row]) + ',';
        for (const float value : predictions[row]) {
            std::array<char, 24> digits{};
            char* const first = digits.data();
            text.append(first, std::to_chars(first, first + digits.size(), value).ptr) += ',';
        }
        text.back() = '\n';
    }
    return text;
}

}  // namespace

void save_predictions(const Predictions& predictions, const Schema& schema,
                      const std::filesystem::path& path, std::span<const std::string> files) {
    if (predictions.columns == 0) throw InputError({.cause = "there are no predictions to save"});
    const std::string bytes =
        lower_case(path.extension().string()) == ".npy"
            ? encode_npy(predictions.values, predictions.rows, predictions.columns)
            : encode_csv(predictions, schema, files);
    replace_file(path, bytes_of(bytes));
}

}  // namespace fedling
