#include <fedling/data/outline.hpp>

#include <algorithm>
#include <functional>
#include <utility>

#include "data/csv_layout.hpp"
#include "data/numbers.hpp"
#include "data/readers.hpp"

namespace fedling {
namespace {

/// `seen` holds the hashes of the column's first values, in order.
void count_distinct(auto value, DataOutline::Column& column, std::vector<std::size_t>& seen) {
    if (column.distinct > DataOutline::Column::most_distinct) return;
    const std::size_t hash = std::hash<decltype(value)>()(value);
    const auto place = std::ranges::lower_bound(seen, hash);
    if (place == seen.end() || *place != hash) seen.insert(place, hash);
    column.distinct = seen.size();
}

void count_cell(CsvCursor& cursor, DataOutline::Column& column, std::vector<std::size_t>& seen) {
    float value = 0;
    if (cursor.next_plain_number('.', value)) {
        ++column.numbers;
        return count_distinct(value, column, seen);
    }
    const std::string_view cell = cursor.next_cell();
    if (is_missing(cell)) {
        ++column.missing;
        return;
    }
    const bool is_number = looks_numeric(cell);
    ++(is_number ? column.numbers : column.texts);
    if (!is_number) column.words += 1 + std::ranges::count(cell, ' ');
    count_distinct(cell, column, seen);
}

DataOutline outline_csv(const std::string& text, const ReadRules& rules, const std::string& file) {
    CsvLayout layout = find_layout(text, rules, file);
    DataOutline result{.shape = {layout.width}, .width = layout.width};
    result.columns.resize(layout.width);
    for (std::size_t index = 0; index < layout.names.size(); ++index) {
        result.columns[index].name = layout.names[index];
    }
    std::vector<std::vector<std::size_t>> seen(layout.width);
    for (CsvCursor& cursor = layout.rows; cursor.next_row(); ++result.rows) {
        const std::uint32_t line = cursor.line();
        std::uint32_t cells = 0;
        for (; cells < layout.width && !cursor.row_ended(); ++cells) {
            count_cell(cursor, result.columns[cells], seen[cells]);
        }
        finish_row(cursor, line, layout.width, file);
        if (cells < layout.width) throw short_row(line, cells, layout.width, file);
    }
    return result;
}

}  // namespace

DataOutline outline(FileContents file, const ReadRules& rules) {
    const std::string name = file.name;
    const auto arrays = unpack(file, Purpose::training);
    if (!arrays) return outline_csv(csv_text(std::move(file), rules.csv), rules, name);
    const Array& array = arrays->features;
    DataOutline result{.rows = array.shape[0],
                       .shape = {array.shape.begin() + 1, array.shape.end()},
                       .width = array.size() / array.shape[0],
                       .has_target_array = arrays->targets.has_value()};
    if (result.shape.empty()) result.shape = {1};
    return result;
}

}  // namespace fedling
