#include <fedling/data/dataset.hpp>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

bool is_whole(const Categories& categories, std::uint32_t rows) {
    return categories.codes.size() == rows &&
           std::ranges::all_of(categories.codes,
                               [&](std::uint32_t code) { return code < categories.names.size(); });
}

bool is_consistent(const Table& table, std::uint64_t features) {
    const std::uint64_t rows = table.rows;
    const auto size = std::visit([](const auto& values) { return values.size(); }, table.features);
    const auto has_every_row = [&](const Categories& names) { return is_whole(names, table.rows); };
    return rows <= limits::rows && features <= limits::layer_values && size == rows * features &&
           table.targets.size() == rows * table.target_count &&
           (table.columns.empty() || table.columns.size() == features) &&
           (table.target_count == 0 || table.target_columns.empty() ||
            table.target_columns.size() == table.target_count) &&
           (table.lines.empty() || table.lines.size() == rows) &&
           (table.labels.codes.empty() || is_whole(table.labels, table.rows)) &&
           table.origins[0].first_row == 0 &&
           std::ranges::is_sorted(table.origins, {}, &Table::Origin::first_row) &&
           (table.sentences.empty() || table.sentences.size() == rows) &&
           std::ranges::all_of(table.groups, has_every_row) &&
           std::ranges::all_of(table.categories, has_every_row);
}

}  // namespace

Dataset::Dataset() {
    static const Dataset none{Table{}};  // Each of a simulation's workers has some.
    table_ = none.table_;
}

Dataset::Dataset(Table table) {
    if (table.origins.empty()) table.origins.emplace_back();
    std::uint64_t features = table.shape.empty() ? 0 : 1;
    for (const std::uint32_t length : table.shape) {
        features = std::min<std::uint64_t>(features * length, UINT32_MAX);
    }
    if (!is_consistent(table, features)) {
        throw InputError({table.origins[0].file, "",
                          "the features, targets and names of a data set differ in length",
                          "give each row the same number of features, and its label or targets"});
    }
    feature_count_ = static_cast<std::uint32_t>(features);
    table_ = std::make_shared<const Table>(std::move(table));
}

void Dataset::read_features(std::uint32_t row, std::span<float> features) const noexcept {
    const std::size_t first = std::size_t{table_row(row)} * feature_count_;
    if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&table_->features)) {
        std::copy_n(bytes->data() + first, feature_count_, features.data());
    } else if (const auto* floats = std::get_if<std::vector<float>>(&table_->features)) {
        std::copy_n(floats->data() + first, feature_count_, features.data());
    }
}

std::span<const float> Dataset::targets(std::uint32_t row) const noexcept {
    const std::size_t count = table_->target_count;
    return std::span(table_->targets).subspan(table_row(row) * count, count);
}

const std::string& Dataset::label(std::uint32_t row) const noexcept {
    return table_->labels.names[table_->labels.codes[table_row(row)]];
}

Dataset Dataset::with_words(const std::optional<TextRules>& rules) const {
    Dataset result = *this;
    if (rules && !table_->sentences.empty() && (!words_ || words_->rules != *rules)) {
        result.words_ = std::make_shared<const Words>(split_words(table_->sentences, *rules));
    }
    return result;
}

Dataset Dataset::subset(std::vector<std::uint32_t> rows) const {
    for (std::uint32_t& row : rows) {
        if (row >= size()) {
            throw InputError({file(), "", fmt::format("has no row {}, counting from 0", row),
                              fmt::format("choose among its {}", counted(size(), "row"))});
        }
        row = table_row(row);
    }
    Dataset result = *this;
    result.rows_ = std::make_shared<const std::vector<std::uint32_t>>(std::move(rows));
    return result;
}

std::size_t Dataset::origin_of(std::uint32_t row) const noexcept {
    const auto& origins = table_->origins;
    const auto next =
        std::ranges::upper_bound(origins, table_row(row), {}, &Table::Origin::first_row);
    return next - origins.begin() - 1;
}

std::uint32_t Dataset::line_of(std::uint32_t row) const noexcept {
    if (!table_->lines.empty()) return table_->lines[table_row(row)];
    return table_row(row) - table_->origins[origin_of(row)].first_row + 1;
}

std::string Dataset::file() const {
    return table_->origins[empty() ? 0 : origin_of(0)].file;
}

InputError Dataset::error_at(std::uint32_t row, std::string cause, std::string fix) const {
    const Table::Origin& origin = table_->origins[origin_of(row)];
    const std::string labels = origin.labels_file.empty() ? "" : " with " + origin.labels_file;
    return InputError({origin.file + labels,
                       fmt::format("{} {}", origin.is_text ? "line" : "row", line_of(row)),
                       std::move(cause), std::move(fix)});
}

}  // namespace fedling
