#include <fedling/report/mistakes.hpp>

#include <algorithm>
#include <cmath>

namespace fedling {
namespace {

constexpr std::size_t most_matrix_classes = 32;
constexpr std::size_t most_listed_mistakes = 100;
constexpr std::size_t most_plotted_targets = 4;
constexpr std::uint32_t most_plotted_rows = 1000;

std::optional<double> ratio(double part, double whole) {
    return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

}  // namespace

std::vector<Confusion::ClassScore> Confusion::scores() const {
    struct Tally {
        double actual = 0;
        double predicted = 0;
        double right = 0;
    };
    std::vector<Tally> tallies(classes_.size());
    for (const auto& [pair, count] : counts_) {
        const auto rows = static_cast<double>(count);
        tallies[pair.first].actual += rows;
        tallies[pair.second].predicted += rows;
        if (pair.first == pair.second) tallies[pair.first].right = rows;
    }
    std::vector<ClassScore> result;
    result.reserve(tallies.size());
    for (const auto& [actual, predicted, right] : tallies) {
        result.push_back({static_cast<std::uint64_t>(actual), ratio(right, predicted),
                          ratio(right, actual), ratio(2 * right, actual + predicted)});
    }
    return result;
}

Matrix Confusion::matrix() const {
    Matrix result{.title = "Confusion matrix",
                  .note = "A row for each true class, and a column for each prediction.",
                  .names = classes_};
    result.counts.resize(classes_.size() * classes_.size());
    for (const auto& [pair, count] : counts_) {
        result.counts[pair.first * classes_.size() + pair.second] = count;
    }
    return result;
}

Sheet Confusion::commonest_mistakes() const {
    std::vector<std::pair<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t>> wrong;
    for (const auto& entry : counts_) {
        if (entry.first.first != entry.first.second) wrong.emplace_back(entry);
    }
    std::ranges::sort(wrong, {}, [](const auto& entry) {
        return std::pair(UINT64_MAX - entry.second, entry.first);
    });
    wrong.resize(std::min(wrong.size(), most_listed_mistakes));
    Sheet table{.title = "Commonest mistakes",
                .note = "There are too many classes for a matrix.",
                .columns = {{"True class"}, {"Prediction"}, {"Rows", Unit::count}}};
    for (const auto& [pair, count] : wrong) {
        table.rows.push_back({classes_[pair.first], classes_[pair.second], count});
    }
    return table;
}

void Confusion::add_to(Page& page) const {
    classes_.size() <= most_matrix_classes ? page.add(matrix()) : page.add(commonest_mistakes());
    Sheet table{
        .title = "Classes",
        .note = "Precision is of the rows predicted as a class, and recall of its true rows.",
        .columns = {{"Class"},
                    {"Rows", Unit::count},
                    {"Precision", Unit::share},
                    {"Recall", Unit::share},
                    {"F1", Unit::share}}};
    for (const ClassScore& score : scores()) {
        table.rows.push_back(
            {classes_[table.rows.size()], score.rows, score.precision, score.recall, score.f1});
    }
    page.add(table);
}

Residuals::Residuals(const std::vector<std::string>& targets, std::uint32_t rows)
    : plot_every_(1 + rows / (most_plotted_rows + 1)) {
    for (const std::string& name : targets) {
        targets_.push_back(
            {.name = name, .plot = {.name = "Residual", .style = Series::Style::dots}});
    }
}

void Residuals::add(std::span<const float> actual, std::span<const float> predicted) {
    const bool is_plotted = rows_++ % plot_every_ == 0;
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        Target& target = targets_[index];
        const double value = actual[index];
        const double residual = value - predicted[index];
        target.sum += residual;
        target.absolute_sum += std::abs(residual);
        target.square_sum += residual * residual;
        target.largest = std::max(target.largest, std::abs(residual));
        const double from_mean = value - target.actual_mean;
        target.actual_mean += from_mean / rows_;
        target.actual_spread += from_mean * (value - target.actual_mean);
        if (!is_plotted || index >= most_plotted_targets) continue;
        target.plot.x.push_back(predicted[index]);
        target.plot.y.push_back(residual);
    }
}

void Residuals::add_to(Page& page) const {
    std::string note = "Actual less predicted. A good fit leaves a level band around zero.";
    if (plot_every_ > 1) note += " One row in " + std::to_string(plot_every_) + " is shown.";
    Sheet table{
        .title = "Errors",
        .note = "In each target's own units.",
        .columns = {
            {"Target"}, {"RMSE"}, {"Mean absolute"}, {"Mean residual"}, {"Largest"}, {"R\u00B2"}}};
    for (const Target& target : targets_) {
        table.rows.push_back(
            {target.name, std::sqrt(target.square_sum / rows_), target.absolute_sum / rows_,
             target.sum / rows_, target.largest,
             ratio(target.actual_spread - target.square_sum, target.actual_spread)});
        if (target.plot.x.empty()) continue;
        page.add(Chart{.title = "Residuals of " + target.name,
                       .note = note,
                       .x = {"Predicted"},
                       .series = {target.plot}});
    }
    page.add(table);
}

}  // namespace fedling
