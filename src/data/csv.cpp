#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "data/csv_layout.hpp"
#include "data/numbers.hpp"
#include "data/readers.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

/// What to do with the cells of one column.
struct Column {
    static constexpr std::uint32_t unused = UINT32_MAX;

    std::uint32_t slot = unused;  ///< Where its number goes: the features, then the targets.
    bool is_label = false;
    bool is_group = false;
    bool is_feature = false;  ///< As a category or a sentence.

    [[nodiscard]] bool has_numbers() const { return slot != unused; }
    [[nodiscard]] bool has_names() const { return is_label || is_group || is_feature; }
};

class CsvReader {
public:
    CsvReader(const std::string& text, const std::string& file, const ReadRules& rules,
              Content content)
        : file_(file),
          rules_(rules),
          layout_(find_layout(text, rules, file)),
          plan_(plan_columns(layout_.names, layout_.width, rules, content, file)),
          columns_(layout_.width),
          cursor_(layout_.rows) {
        assign_columns();
        const bool commas_delimit =
            cursor_.delimiter() == ',' && text.find('"') == std::string::npos;
        decimal_ = rules.csv.decimal ? *rules.csv.decimal : commas_delimit ? '.' : find_decimal();
    }

    Table read() && {
        std::vector<float> features;
        const auto targets = row_.begin() + static_cast<std::ptrdiff_t>(plan_.features.size());
        const std::size_t bytes = cursor_.bytes_left();
        for (std::uint32_t next_line = 0; cursor_.next_row(); next_line = cursor_.line()) {
            line_ = cursor_.line();
            if (table_.rows > 0 && line_ > next_line) {
                if (blank_lines_ == 0) first_blank_line_ = next_line;
                blank_lines_ += line_ - next_line;
            }
            if (table_.rows == limits::rows) {
                throw InputError(
                    {file_, "", fmt::format("has more than {} rows", limits::rows), "split it"});
            }
            read_row();
            features.insert(features.end(), row_.begin(), targets);
            table_.targets.insert(table_.targets.end(), targets, row_.end());
            table_.lines.push_back(line_);
            if (++table_.rows == 256) {
                // Growing by steps would copy the features and touch twice the memory.
                const std::size_t parts = bytes / (bytes - cursor_.bytes_left()) + 1;
                reserve_large(features, std::min(features.size() * (parts + parts / 8), bytes));
            }
        }
        table_.features = std::move(features);
        describe_table();
        return std::move(table_);
    }

private:
    void assign_columns() {
        std::uint32_t slots = 0;
        for (const std::uint32_t index : plan_.features) columns_[index].slot = slots++;
        for (const std::uint32_t index : plan_.targets) {
            if (plan_.has_labels) columns_[index].is_label = true;
            if (!plan_.has_labels) columns_[index].slot = slots++;
        }
        for (const ColumnPlan::Group& group : plan_.groups) {
            columns_[group.column].is_group = true;
            groups_.emplace_back(group.name);
        }
        for (const ColumnPlan::Group& category : plan_.categories) {
            columns_[category.column].is_feature = true;
            categories_.emplace_back(category.name);
        }
        if (plan_.text) columns_[*plan_.text].is_feature = true;
        row_.resize(slots);
    }

    /// Looks for the first number that reads with only one decimal mark.
    char find_decimal() {
        std::string doubtful;
        std::string doubtful_place;
        for (CsvCursor cursor = cursor_; cursor.next_row();) {
            line_ = cursor.line();
            for (std::uint32_t index = 0; !cursor.row_ended(); ++index) {
                const std::string_view cell = cursor.next_cell();
                if (index >= columns_.size() || !columns_[index].has_numbers() ||
                    cell.find_first_of(".,") == std::string_view::npos) {
                    continue;
                }
                const bool with_point = parse_number(cell, '.').has_value();
                if (with_point != parse_number(cell, ',').has_value())
                    return with_point ? '.' : ',';
                // A point marks thousands only where semicolons hint at such a custom.
                if (with_point && doubtful.empty() &&
                    (cursor.delimiter() == ';' || cell.find(',') != std::string_view::npos)) {
                    doubtful = cell;
                    doubtful_place = place_of(index);
                }
            }
        }
        if (doubtful.empty()) return '.';
        throw InputError(
            {file_, doubtful_place,
             in_quotes(doubtful) + " could have a decimal mark or a thousands separator",
             R"(set data.decimal to "," or ".", whichever is the decimal mark)"});
    }

    void read_row() {
        for (std::uint32_t index = 0; index < columns_.size(); ++index) {
            const Column column = columns_[index];
            if (cursor_.row_ended()) return check_short_row(index);
            if (column.has_numbers() && !column.has_names() &&
                cursor_.next_plain_number(decimal_, row_[column.slot])) {
                continue;
            }
            const std::string_view cell = next_cell();
            if (column.has_numbers()) row_[column.slot] = number_in(cell, index);
            if (column.has_names()) add_names(cell, index);
        }
        if (!cursor_.row_ended()) finish_row(cursor_, line_, layout_.width, file_);
    }

    std::string_view next_cell() {
        const std::string_view cell = cursor_.next_cell();
        if (cursor_.has_stray_quote()) finish_row(cursor_, line_, layout_.width, file_);
        return cell;
    }

    void check_short_row(std::uint32_t cells) const {
        const auto is_used = [](Column column) {
            return column.has_numbers() || column.has_names();
        };
        if (std::ranges::any_of(std::span(columns_).subspan(cells), is_used)) {
            throw short_row(line_, cells, layout_.width, file_);
        }
        // With the names of data.columns, the cell that is absent may be an earlier target's.
        if (rules_.purpose != Purpose::predicting || rules_.csv.columns.empty()) return;
        for (const std::string& target : rules_.target) {
            const auto index = std::ranges::find(layout_.names, target) - layout_.names.begin();
            if (std::any_of(columns_.begin() + index, columns_.end(), is_used)) {
                throw shifted_columns(file_, fmt::format("line {}", line_), cells, layout_.width);
            }
        }
    }

    [[nodiscard]] float number_in(std::string_view cell, std::uint32_t index) const {
        const auto value = parse_number(cell, decimal_);
        if (value && std::isfinite(*value)) return *value;
        if (!is_missing(cell)) throw not_a_number(cell, index, value.has_value());
        if (!allows_missing(rules_)) throw missing_value(rules_, file_, place_of(index));
        return std::numeric_limits<float>::quiet_NaN();
    }

    [[nodiscard]] InputError not_a_number(std::string_view cell, std::uint32_t index,
                                          bool is_too_large) const {
        Diagnosis diagnosis{file_, place_of(index), in_quotes(cell) + " is not a number",
                            "correct it; list a column of names in data.categories or data.ignore"};
        if (is_too_large) {
            diagnosis.cause = in_quotes(cell) + " is too large for a 32-bit float";
            diagnosis.fix = "correct it, or change the column's unit";
        } else if (looks_numeric(cell)) {
            diagnosis.cause += fmt::format(" where the decimal mark is \"{}\"", decimal_);
            diagnosis.fix = "use one decimal mark throughout, or set data.decimal";
        } else if (columns_[index].slot >= plan_.features.size()) {
            diagnosis.fix = "correct it; to learn classes, use the loss cross_entropy";
        } else if (table_.rows == 0) {
            diagnosis.fix += "; remove a row of units, and pass over titles with data.skip_lines";
        }
        return InputError(diagnosis);
    }

    void add_names(std::string_view cell, std::uint32_t index) {
        const auto add_to = [&](CategoryBuilder& names) {
            check_name(cell, file_, place_of(index));
            names.add(cell, canonical_label(cell, decimal_));
        };
        for (std::size_t group = 0; group < groups_.size(); ++group) {
            if (plan_.groups[group].column == index && !groups_[group].add_again(cell)) {
                add_to(groups_[group]);
            }
        }
        if (index == plan_.text) return add_sentence(cell, index);
        for (std::size_t category = 0; category < categories_.size(); ++category) {
            if (plan_.categories[category].column == index) {
                add_category(categories_[category], cell, index);
            }
        }
        if (!columns_[index].is_label || labels_.add_again(cell)) return;
        if (!is_missing(cell)) return add_to(labels_);
        if (!allows_missing(rules_)) throw missing_value(rules_, file_, place_of(index));
        labels_.add_missing();
    }

    void add_sentence(std::string_view cell, std::uint32_t index) {
        if (cell.empty() && !allows_missing(rules_)) {
            throw missing_value(rules_, file_, place_of(index));
        }
        if (!is_utf8(cell)) throw not_utf8(file_, place_of(index));
        table_.sentences.emplace_back(cell);
    }

    void add_category(CategoryBuilder& names, std::string_view cell, std::uint32_t index) {
        if (names.add_again(cell)) return;
        const bool is_absent = is_missing(cell);
        if (is_absent && !allows_missing(rules_))
            throw missing_value(rules_, file_, place_of(index));
        check_name(cell, file_, place_of(index));
        names.add(cell, is_absent ? "" : canonical_label(cell, decimal_));
        if (names.distinct() > limits::classes) {
            throw InputError({file_, place_of(index),
                              fmt::format("is one of more than {} categories", limits::classes),
                              "list the column in data.ignore, or read it with data.text"});
        }
    }

    /// A schema that fills missing values accepts these, which may only be spelt another way.
    void note_unknown_values(const Categories& column, const CategoryColumn& known) {
        if (rules_.missing != Missing::mean || known.values.empty()) return;
        std::set<std::string> values{""};
        for (const std::string& value : known.values) values.insert(canonical_label(value));
        std::vector<std::string> unknown = column.names;
        std::erase_if(unknown, [&](const std::string& name) { return values.contains(name); });
        if (unknown.empty()) return;
        table_.notes.push_back(fmt::format("{}: unknown values of {} count as missing: {}", file_,
                                           in_quotes(column.column), listed(unknown)));
    }

    void describe_table() {
        for (std::size_t index = 0; index < categories_.size(); ++index) {
            note_unknown_values(table_.categories.emplace_back(categories_[index].finish()),
                                rules_.categories[index]);
        }
        table_.shape = {static_cast<std::uint32_t>(plan_.features.size())};
        table_.target_count = static_cast<std::uint32_t>(row_.size() - plan_.features.size());
        table_.labels = labels_.finish();
        for (CategoryBuilder& group : groups_) table_.groups.push_back(group.finish());
        table_.origins = {{.file = file_, .is_text = true}};
        if (const std::uint32_t titles = layout_.title_rows + rules_.csv.skip_lines.value_or(0)) {
            table_.notes.push_back(
                fmt::format("{}: passed over {} above the table", file_, counted(titles, "line")));
        }
        const std::vector<std::string>& names = layout_.names;
        if (blank_lines_ > 0 && rules_.purpose == Purpose::predicting) {
            table_.notes.push_back(
                fmt::format("{}: there are no outputs for {}, the first at line {}", file_,
                            counted(blank_lines_, "blank line"), first_blank_line_));
        }
        if (names.empty() && rules_.features.size() > 1) {
            table_.notes.push_back(
                fmt::format("{}: has no header, so its features are taken to be {}", file_,
                            listed(rules_.features)));
        }
        if (names.empty()) return;
        for (const std::uint32_t index : plan_.features) table_.columns.push_back(names[index]);
        for (const std::uint32_t index : plan_.targets)
            table_.target_columns.push_back(names[index]);
        if (rules_.target.empty()) table_.possible_targets = names;
        if (const auto unnamed = std::ranges::count(names, "")) {
            table_.notes.push_back(
                fmt::format("{}: left out {} with no name", file_, counted(unnamed, "column")));
        }
    }

    [[nodiscard]] std::string place_of(std::uint32_t index) const {
        const std::string place = fmt::format("line {}, column {}", line_, index + 1);
        return layout_.names.empty() ? place : fmt::format("{} ({})", place, layout_.names[index]);
    }

    const std::string& file_;
    const ReadRules& rules_;
    CsvLayout layout_;
    ColumnPlan plan_;
    std::vector<Column> columns_;
    CsvCursor cursor_;
    char decimal_ = '.';
    std::uint32_t line_ = 0;
    std::uint32_t blank_lines_ = 0;  // Between rows.
    std::uint32_t first_blank_line_ = 0;
    std::vector<float> row_;
    CategoryBuilder labels_;
    std::vector<CategoryBuilder> groups_;
    std::vector<CategoryBuilder> categories_;
    Table table_;
};

}  // namespace

void validate(const CsvFormat& format, const std::string& file) {
    const auto is_among = [](std::optional<char> mark, std::string_view marks) {
        return !mark || marks.find(*mark) != std::string_view::npos;
    };
    if (!is_among(format.delimiter, ",;\t |:^~!#$%&*/=@")) {
        throw InputError({file, "data.delimiter", "cannot separate numbers",
                          R"(use ",", ";", "tab", " " or "|")"});
    }
    if (!is_among(format.decimal, ".,")) {
        throw InputError({file, "data.decimal", "is not a decimal mark", R"(use "." or ",")"});
    }
}

std::string csv_text(FileContents file, const CsvFormat& format) {
    validate(format, file.name);
    std::string text = to_utf8(std::move(file.bytes), format.encoding, file.name);
    if (std::string_view(text).substr(0, 1024).find('\0') != std::string_view::npos) {
        throw InputError({file.name, "", "is not a CSV, IDX, NPY or NPZ file",
                          R"(save it as one of those; for UTF-16, set data.encoding to "utf-16")"});
    }
    return text;
}

Table read_csv(FileContents file, const ReadRules& rules, Content content) {
    const std::string name = file.name;
    const std::string text = csv_text(std::move(file), rules.csv);
    return CsvReader(text, name, rules, content).read();
}

}  // namespace fedling
