#include <fedling/lab/draft_job.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/spec/class_order.hpp>
#include <fedling/support/text.hpp>

#include "job/fields.hpp"
#include "lab/data_survey.hpp"

namespace fedling {
namespace {

/// With fewer rows, a score on some of them would mean nothing.
constexpr std::uint32_t fewest_rows_to_split = 20;
constexpr std::uint32_t sentence_words = 40;

/// A list or an object with an item on each line.
std::string block(const char* brackets, const std::vector<std::string>& items, std::size_t depth) {
    std::string text(1, brackets[0]);
    for (const std::string& item : items) {
        text += (text.size() == 1 ? "\n" : ",\n") + std::string(2 * depth + 2, ' ') + item;
    }
    return text + '\n' + std::string(2 * depth, ' ') + brackets[1];
}

std::string member(std::string_view key, const Record::Value& value) {
    return fmt::format("\"{}\": {}", key, value.json());
}

/// Whether `part` has about the classes and the means of `whole`, whose summary is `all`.
bool resembles(const Dataset& part, const Dataset& whole, const DataSummary& all) {
    std::map<std::string_view, double> excess;
    for (const auto& [rows, sign] : {std::pair(&part, 1.0), std::pair(&whole, -1.0)}) {
        for (std::uint32_t row = 0; whole.has_labels() && row < rows->size(); ++row) {
            excess[rows->label(row)] += sign / rows->size();
        }
    }
    double misplaced = 0;
    for (const auto& entry : excess) misplaced += std::max(entry.second, 0.0);
    const auto is_near = [](const Moments& few, const Moments& many) {
        const double shift = few.mean - many.mean;
        return 4 * shift * shift * static_cast<double>(many.count) <= many.m2;  // Half a deviation.
    };
    const DataSummary some = summarize(part, true);
    return misplaced < 0.15 &&
           std::ranges::equal(some.feature_moments, all.feature_moments, is_near) &&
           std::ranges::equal(some.target_moments, all.target_moments, is_near);
}

/// The last rows are a fair test of shuffled rows, and the only fair one of a recording. They are
/// no test of a sorted file.
bool can_test_on_the_end(const Dataset& rows, double fraction) {
    const Split tested = split_last(rows, fraction);
    const Split validated = split_last(tested.train, fraction);
    const DataSummary all = summarize(rows, true);
    return resembles(tested.test, rows, all) && resembles(validated.test, rows, all) &&
           summarize(validated.train, false).classes == all.classes;
}

/// The values of a column for the test set and then the validation set: the last few, and those
/// before them. There are none if the rest would lack a class.
std::vector<std::vector<std::string>> subjects_to_set_apart(const DataSurvey& survey,
                                                            double fraction) {
    if (survey.rules.groups.empty()) return {};
    const Dataset& rows = survey.rows;
    const Categories& column = rows.table().groups.front();
    std::vector<std::string> names = column.names;
    std::ranges::sort(names, class_precedes);
    const long count = std::lround(fraction * static_cast<double>(names.size()));
    const auto validated = names.end() - 2 * count;
    const Dataset rest = split_by_column(rows, column.column, {validated, names.end()}).train;
    if (count == 0 || summarize(rest, false).classes != summarize(rows, false).classes) return {};
    return {std::vector(validated + count, names.end()), std::vector(validated, validated + count)};
}

class Drafter {
public:
    Drafter(const DataFile& source, const DraftOptions& options)
        : source_(source),
          job_file_(options.job_file),
          survey_(survey(source, options)),
          rows_(survey_.rows),
          summary_(summarize(rows_, false)) {
        if (survey_.rules.task == Task::classification && summary_.classes.size() < 2) {
            throw InputError(
                {rows_.file(), "", "has the same target in every row", "check --target"});
        }
        if (!options.task && is_split() && 2 * summary_.classes.size() > rows_.size()) {
            throw InputError(
                {rows_.file(), "",
                 fmt::format("has {} different targets in {} rows, such as {}, which is too many "
                             "for classes",
                             summary_.classes.size(), rows_.size(), in_quotes(rows_.label(0))),
                 "check --target, write amounts as plain numbers, or add --task classification"});
        }
        // A value that only a test row has must still have its input.
        survey_.rules.categories = summary_.categories;
    }

    JobDraft run() && {
        const std::vector<std::string> sections{
            "\"model\": " +
                block("{}", {member("input", input()), "\"layers\": " + block("[]", layers(), 2)},
                      1),
            "\"data\": " + block("{}", data(), 1), "\"training\": " + block("{}", training(), 1),
            member("federation", Record{{"workers", 3}, {"rounds", 30}, {"local_epochs", 2}})};
        JobDraft draft{block("{}", sections, 0) + '\n', std::move(survey_.notes)};
        static_cast<void>(load_data(parse_job(draft.text, job_file_), rows_));
        return draft;
    }

private:
    [[nodiscard]] bool classifies() const { return survey_.rules.task == Task::classification; }
    [[nodiscard]] bool is_split() const { return rows_.size() >= fewest_rows_to_split; }

    [[nodiscard]] bool is_image() const {
        const std::vector<std::uint32_t>& shape = rows_.table().shape;
        return (shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4)) &&
               std::min(shape[0], shape[1]) >= 8;
    }

    [[nodiscard]] std::vector<std::uint32_t> input() const {
        if (survey_.rules.text) return {sentence_words};
        if (!is_image()) return {rows_.feature_count() + category_inputs(summary_.categories)};
        std::vector<std::uint32_t> shape = rows_.table().shape;
        shape.resize(3, 1);
        return shape;
    }

    [[nodiscard]] std::vector<std::string> layers() const {
        std::vector<std::string> result;
        const auto add = [&](const char* type, const Record& keys = {}) {
            result.push_back(Record{{"type", type}}.add(keys).json());
        };
        const auto add_hidden = [&](int units) {
            add("dense", {{"units", units}, {"activation", "relu"}});
        };
        if (survey_.rules.text) {
            add("embedding",
                {{"vocabulary", std::clamp(rows_.size(), 500U, 10'000U) + 1}, {"dimensions", 16}});
            add("global_average_pool1d");
        } else if (is_image()) {
            std::uint32_t side = std::min(input()[0], input()[1]);
            for (int filters = 16; side >= 8; side /= 2, filters = 32) {
                add("conv2d", {{"filters", filters},
                               {"kernel", 3},
                               {"padding", "same"},
                               {"activation", "relu"}});
                add("max_pool2d");
            }
            add("flatten");
            add_hidden(64);
        } else {
            add_hidden(input()[0] > 256 ? 128 : 64);
            add_hidden(32);
        }
        add("dense", classifies()
                         ? Record{{"units", summary_.classes.size()}, {"activation", "softmax"}}
                         : Record{{"units", rows_.table().target_count}});
        return result;
    }

    [[nodiscard]] std::string from_job(const std::filesystem::path& file) const {
        const auto folder = std::filesystem::absolute(job_file_).parent_path();
        return (file.is_absolute() ? file : std::filesystem::proximate(file, folder)).string();
    }

    void add_slices(std::vector<std::string>& members) {
        if (!is_split()) {
            survey_.notes.emplace_back("there are too few rows to set any apart for a test");
            return;
        }
        const double fraction = rows_.size() > 50'000 ? 0.1 : 0.15;
        if (const auto subjects = subjects_to_set_apart(survey_, fraction); !subjects.empty()) {
            const std::string& column = survey_.rules.groups.front();
            members.push_back(member("test", Record{{"column", column}, {"values", subjects[0]}}));
            members.push_back(
                member("validation", Record{{"column", column}, {"values", subjects[1]}}));
            survey_.notes.push_back(
                fmt::format("the test set is the rows of {} {}", column, listed(subjects[0])));
            return;
        }
        const bool is_last = can_test_on_the_end(rows_, fraction);
        for (const char* key : {"test", "validation"}) {
            members.push_back(
                member(key, Record{{is_last ? "last_fraction" : "random_fraction", fraction}}));
        }
        survey_.notes.push_back(
            is_last
                ? fmt::format("the last {:.0f}% of the rows are the test set", 100 * fraction)
                : fmt::format("the last rows are unlike the rest, so a random {:.0f}% are the test "
                              "set; for a recording over time, last_fraction is fairer",
                              100 * fraction));
    }

    [[nodiscard]] std::vector<std::string> data() {
        std::vector<std::string> members{
            source_.labels.empty() ? member("train", from_job(source_.file))
                                   : member("train", Record{{"file", from_job(source_.file)},
                                                            {"labels", from_job(source_.labels)}})};
        add_slices(members);
        const auto& text = survey_.rules.text;
        const JsonValue usual = JsonValue::parse(record_of(ReadRules{}).json(), "");
        const JsonValue chosen = JsonValue::parse(record_of(survey_.rules).json(), "");
        for (const std::string& key : chosen.keys()) {
            const std::string value = chosen.at(key).json();
            if (key == "text" && *text == TextRules{.column = text->column}) {
                members.push_back(member(key, text->column));
            } else if (!usual.find(key) || usual.at(key).json() != value) {
                members.push_back(fmt::format("\"{}\": {}", key, value));
            }
        }
        const bool is_bytes =
            std::holds_alternative<std::vector<std::uint8_t>>(rows_.table().features);
        members.push_back(is_image() && is_bytes && classifies() ? member("divide_by", 255)
                                                                 : member("standardize", true));
        return members;
    }

    /// Early stopping ends most runs well before their epochs.
    [[nodiscard]] std::vector<std::string> training() const {
        const std::uint32_t rows = rows_.size();
        const std::uint32_t epochs =
            std::clamp((is_image() ? 600'000 : 2'000'000) / rows, 10U, 500U);
        std::vector<std::string> members{
            member("loss", name_of(classifies() ? Loss::cross_entropy : Loss::mean_squared_error)),
            member("optimizer", "adam"), member("learning_rate", rows < 10'000 ? 0.003 : 0.001),
            member("batch_size", rows < 1000     ? 16
                                 : rows < 50'000 ? 32
                                                 : 64),
            member("epochs", epochs)};
        if (is_split()) {
            members.push_back(
                member("early_stopping", Record{{"patience", std::max(epochs / 10, 3U)}}));
        }
        return members;
    }

    const DataFile& source_;
    std::filesystem::path job_file_;
    DataSurvey survey_;
    const Dataset& rows_;
    DataSummary summary_;
};

}  // namespace

JobDraft draft_job(const DataFile& source, const DraftOptions& options) {
    return Drafter(source, options).run();
}

}  // namespace fedling
