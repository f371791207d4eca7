#include "lab/data_survey.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/outline.hpp>
#include <fedling/job/job.hpp>
#include <fedling/support/files.hpp>

#include "data/columns.hpp"
#include "data/numbers.hpp"

namespace fedling {
namespace {

using Column = DataOutline::Column;

constexpr std::size_t most_numbered_classes = 20;
constexpr std::uint64_t fewest_subjects = 5;
constexpr std::uint64_t fewest_words_in_a_sentence = 5;
/// Sentences are a model's only input, so they do not displace more columns than this.
constexpr std::size_t most_columns_beside_sentences = 3;

enum class ColumnKind : std::uint8_t { numbers, category, sentences, names, empty };

/// A stray word among numbers leaves them numbers, so that the reader names its line.
bool is_textual(const Column& column) {
    return column.texts > 0 && column.texts * 10 >= column.texts + column.numbers;
}

ColumnKind kind_of(const Column& column) {
    const std::uint64_t filled = column.texts + column.numbers;
    if (filled == 0) return ColumnKind::empty;
    if (!is_textual(column)) return ColumnKind::numbers;
    const bool repeats = column.distinct <= Column::most_distinct && 2 * column.distinct <= filled;
    if (repeats && (column.texts >= column.numbers || column.distinct <= 10))
        return ColumnKind::category;
    if (column.numbers > column.texts) return ColumnKind::numbers;
    return column.words >= fewest_words_in_a_sentence * filled ? ColumnKind::sentences
                                                               : ColumnKind::names;
}

bool is_named_for_classes(const std::string& name) {
    constexpr std::array words{"class", "label", "category"};
    return std::ranges::any_of(words,
                               [&](const char* word) { return name.find(word) != name.npos; });
}

class Surveyor {
public:
    Surveyor(const DataFile& source, const DraftOptions& options)
        : source_(source), options_(options), file_(source.file.string()) {
        ReadRules named;
        if (!options.target.empty()) named.target = {options.target};
        rules_ = with_overrides(named, options.overrides);
        std::error_code ignored;
        if (std::filesystem::is_other(source.file, ignored)) {
            throw InputError({file_, "", "is a pipe or a device, which a job could not read again",
                              "save the rows in a file"});
        }
        if (std::filesystem::is_directory(source.file, ignored)) {
            rules_.input = {32, 32, 3};
            notes_.emplace_back("images are resized to model.input, 32x32 in colour");
            return;
        }
        outline_ = outline({file_, read_file(source.file, largest_file_bytes)}, rules_);
        if (rules_.target.empty() && source.labels.empty() && !outline_.has_target_array) {
            throw InputError({file_, "", "has no labels beside it",
                              "name the column to learn with --target, or give --labels"});
        }
    }

    DataSurvey run() && {
        if (!outline_.columns.empty() && outline_.rows > 0) sort_columns();
        read_for_task();
        if (!outline_.columns.empty() && ignore_row_numbers())
            rows_ = read_dataset(source_, rules_);
        note_lone_value(rows_.table().labels);
        for (const Categories& column : rows_.table().categories) note_lone_value(column);
        for (const std::string& note : rows_.notes()) notes_.push_back(note);
        return {std::move(rules_), std::move(rows_), std::move(notes_)};
    }

private:
    /// As a job names it.
    [[nodiscard]] std::string key_of(std::uint32_t index) const {
        const std::string& name = outline_.columns[index].name;
        return name.empty() ? std::to_string(index + 1) : name;
    }

    [[nodiscard]] ColumnPlan plan() const {
        std::vector<std::string> names;
        names.reserve(outline_.columns.size());
        for (const Column& column : outline_.columns) names.push_back(column.name);
        if (std::ranges::all_of(names, &std::string::empty)) names.clear();
        return plan_columns(names, static_cast<std::uint32_t>(outline_.width), rules_,
                            source_.labels.empty() ? Content::both : Content::features, file_);
    }

    void note(const std::vector<std::string>& keys, std::string_view what) {
        if (keys.empty()) return;
        notes_.push_back(
            fmt::format("column{} {}: {}", keys.size() == 1 ? "" : "s", listed(keys), what));
    }

    void ignore(const std::vector<std::string>& keys, const std::string& why) {
        rules_.ignore.insert(rules_.ignore.end(), keys.begin(), keys.end());
        note(keys, "ignored, as " + why);
    }

    /// A model is for people and devices that it has not met, so who a row is from is no feature.
    void find_subjects() {
        constexpr std::array names{"subject", "participant", "patient", "person", "user", "device"};
        for (const std::uint32_t index : plan().features) {
            const Column& column = outline_.columns[index];
            std::string_view name = column.name;
            if (name.ends_with("_id")) name.remove_suffix(3);
            if (std::ranges::count(names, name) == 0 || column.distinct < fewest_subjects ||
                column.distinct > Column::most_distinct || 2 * column.distinct > outline_.rows ||
                column.missing > 0) {
                continue;
            }
            rules_.groups = {column.name};
            return ignore(rules_.groups, "it only says whose row it is");
        }
    }

    void sort_columns() {
        find_subjects();
        const ColumnPlan columns = plan();
        if (!columns.targets.empty()) target_ = outline_.columns[columns.targets.front()];
        const auto of_kind = [&](ColumnKind kind) {
            std::vector<std::string> keys;
            for (const std::uint32_t index : columns.features) {
                if (kind_of(outline_.columns[index]) == kind) keys.push_back(key_of(index));
            }
            return keys;
        };
        const std::vector<std::string> sentences = of_kind(ColumnKind::sentences);
        const std::vector<std::string> categories = of_kind(ColumnKind::category);
        const std::size_t usable = of_kind(ColumnKind::numbers).size() + categories.size();
        const auto has_phrases = [&](std::uint32_t index) {
            return outline_.columns[index].words >= 2 * outline_.columns[index].texts &&
                   outline_.columns[index].texts > 0;
        };
        if ((!sentences.empty() && usable <= most_columns_beside_sentences) ||
            (usable == 0 && std::ranges::any_of(columns.features, has_phrases))) {
            const std::uint32_t longest = std::ranges::max(
                columns.features, {},
                [&](std::uint32_t index) { return outline_.columns[index].words; });
            rules_.text = TextRules{.column = key_of(longest)};
            note({rules_.text->column}, "sentences, which are the model's only input");
        } else {
            for (const std::string& key : categories) rules_.categories.push_back({key});
            note(categories, "categories, with an input for each value");
            ignore(of_kind(ColumnKind::names), "text with too many values for categories");
            ignore(sentences, "sentences, which a model cannot take beside other columns");
            ignore(of_kind(ColumnKind::empty), "empty");
        }
        settle_missing_values();
    }

    void settle_missing_values() {
        const ColumnPlan columns = plan();
        std::vector<std::uint32_t> inputs = columns.features;
        for (const ColumnPlan::Group& category : columns.categories)
            inputs.push_back(category.column);
        if (columns.text) inputs.push_back(*columns.text);
        if (inputs.empty()) {
            throw InputError({file_, "", "has no column to learn from, beside the target",
                              "see its columns with fedling inspect; name one with --set "
                              "data.categories=NAME, or for sentences --set data.text=NAME"});
        }
        if (rules_.missing != Missing::error) return;
        std::vector<std::string> gappy;
        std::uint64_t gaps = 0;
        for (const std::uint32_t index : inputs) {
            gaps += outline_.columns[index].missing;
            if (outline_.columns[index].missing > 0) gappy.push_back(key_of(index));
        }
        if (gaps > 0 && !columns.text) {
            rules_.missing = Missing::mean;
            note(gappy, counted(gaps, "missing value") + R"(, so data.missing is "mean")");
        } else if (gaps > 0 || target_.missing > 0) {
            rules_.missing = Missing::drop;
            notes_.emplace_back(R"(some rows have missing values, so data.missing is "drop")");
        }
    }

    /// Whether numbers are few and whole enough to be the names of classes.
    [[nodiscard]] bool are_classes(const std::vector<std::string>& names) const {
        const bool are_whole = std::ranges::all_of(names, [](const std::string& name) {
            return name.find_first_not_of("-0123456789") == std::string::npos;
        });
        const bool is_meant = rules_.target.empty() || is_named_for_classes(target_.name);
        return names.size() <= 2 || (are_whole && 2 * names.size() <= rows_.size() &&
                                     (is_meant || names.size() <= most_numbered_classes));
    }

    void read_as(Task task) {
        rules_.task = task;
        rows_ = read_dataset(source_, rules_);
    }

    void read_for_task() {
        if (options_.task) return read_as(*options_.task);
        if (is_textual(target_)) return read_as(Task::classification);
        if (target_.distinct <= Column::most_distinct || is_named_for_classes(target_.name)) {
            read_as(Task::classification);
            const std::vector<std::string>& names = rows_.table().labels.names;
            if (target_.texts == 0 && !std::ranges::all_of(names, looks_numeric)) return;
            if (target_.texts == 0 && are_classes(names)) {
                notes_.push_back(
                    fmt::format("the target's {} numbers are taken as classes; --task "
                                "regression learns them as amounts",
                                names.size()));
                return;
            }
        }
        read_as(Task::regression);
        notes_.emplace_back(
            "the target is taken as an amount; --task classification makes a class "
            "of each value");
    }

    /// Among values that repeat often, one that never does is probably misspelt.
    void note_lone_value(const Categories& column) {
        if (column.codes.size() < 10 * column.names.size()) return;
        std::vector<std::uint32_t> counts(column.names.size());
        for (const std::uint32_t code : column.codes) ++counts[code];
        for (std::uint32_t row = 0; row < column.codes.size(); ++row) {
            const std::string& name = column.names[column.codes[row]];
            if (counts[column.codes[row]] > 1 || name.empty()) continue;
            notes_.push_back(fmt::format("line {}: no other row has {}, so check its spelling",
                                         rows_.line_of(row), in_quotes(name)));
            return;
        }
    }

    /// `place` is that of the column among the numbers of a row.
    [[nodiscard]] bool counts_rows(const Column& column, std::size_t place) const {
        const auto* const values = std::get_if<std::vector<float>>(&rows_.table().features);
        if (values == nullptr || rows_.size() < 10 ||
            column.distinct <= std::min<std::uint64_t>(rows_.size() - 1, Column::most_distinct)) {
            return false;
        }
        const std::size_t width = rows_.feature_count();
        std::size_t steps = 0;
        for (std::size_t at = place; at + width < values->size(); at += width) {
            if ((*values)[at + width] == (*values)[at] + 1) ++steps;
        }
        return steps * 100 >= rows_.size() * std::size_t{90};
    }

    /// A row's number tells the answer in a sorted file, and nothing about new rows.
    bool ignore_row_numbers() {
        const std::vector<std::uint32_t> features = plan().features;
        std::vector<std::string> keys;
        for (std::size_t place = 0; place < features.size(); ++place) {
            const Column& column = outline_.columns[features[place]];
            if (column.name == "id" || counts_rows(column, place)) {
                keys.push_back(key_of(features[place]));
            }
        }
        // With nothing else to learn from, a count is meant as an input, such as a year.
        if (!keys.empty() && keys.size() == features.size() + rules_.categories.size()) {
            keys.pop_back();
        }
        ignore(keys, keys.size() == 1 ? "it only numbers the rows" : "they only number the rows");
        return !keys.empty();
    }

    const DataFile& source_;
    const DraftOptions& options_;
    std::string file_;
    ReadRules rules_;
    DataOutline outline_;
    Column target_;  // Blank unless it is a column of a CSV file.
    Dataset rows_;
    std::vector<std::string> notes_;
};

}  // namespace

DataSurvey survey(const DataFile& source, const DraftOptions& options) {
    return Surveyor(source, options).run();
}

}  // namespace fedling
