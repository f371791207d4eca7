#include "lab/sweep_report.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

namespace fedling {
namespace {

constexpr std::size_t most_curves = 10;

Quantity score_of(const SweepResult& result, const std::string& rows) {
    return result.classifies ? Quantity{rows + " accuracy", Unit::share} : Quantity{rows + " RMSE"};
}

std::string step_of(const SweepResult& result) {
    return result.mode == SweepMode::train ? "Epoch" : "Round";
}

bool has_scores(const SweepSetting& setting) {
    return setting.failures < setting.runs.size();
}

/// Over the runs that did not fail.
double mean_of(const SweepSetting& setting, const auto& measure) {
    double sum = 0;
    for (const SweepRun& run : setting.runs) sum += static_cast<double>(measure(run));
    return sum / static_cast<double>(setting.runs.size() - setting.failures);
}

/// The mean of the repeats, in a band from the lowest to the highest. A run that stopped early
/// stays at its last score.
Series curve_of(const SweepSetting& setting, std::string name) {
    Series series{.name = std::move(name)};
    std::size_t steps = 0;
    for (const SweepRun& run : setting.runs) steps = std::max(steps, run.curve.size());
    for (std::size_t step = 0; step < steps; ++step) {
        double low = std::numeric_limits<double>::infinity();
        double high = -low;
        series.x.push_back(static_cast<double>(step + 1));
        series.y.push_back(mean_of(setting, [&](const SweepRun& run) {
            if (run.curve.empty()) return 0.0;
            const double score = run.curve[std::min(step, run.curve.size() - 1)];
            low = std::min(low, score);
            high = std::max(high, score);
            return score;
        }));
        if (setting.runs.size() == 1) continue;
        series.low.push_back(low);
        series.high.push_back(high);
    }
    return series;
}

/// The first few steps are far worse than the rest, whose differences they would dwarf.
void leave_out_the_start(Chart& chart, bool classifies) {
    std::vector<double> scores;
    for (const Series& series : chart.series) {
        if (series.y.size() < 20) return;
        scores.insert(scores.end(), series.y.begin() + std::ssize(series.y) / 20, series.y.end());
    }
    const auto [least, most] = std::ranges::minmax(scores);
    if (least == most) return;
    if (classifies) {
        chart.lowest_y = std::max(0.0, least - (most - least) / 4);
    } else {
        chart.highest_y = most + (most - least) / 4;
    }
}

/// The best setting, and those that differ from it only along `axis`.
Chart chart_along(const std::vector<SweepAxis>& axes, std::size_t axis, const SweepResult& result) {
    const Quantity score = score_of(result, "Validation");
    Chart chart{
        .title = axes[axis].key,
        .note = score.name + (axes.size() > 1 ? ", with the other keys at their best." : "."),
        .x = {step_of(result), Unit::count},
        .y = {"", score.unit}};
    std::vector<std::string> values = result.settings.front().values;
    for (const SweepSetting& setting : result.settings) {
        values[axis] = setting.values[axis];
        if (values != setting.values || !has_scores(setting)) continue;
        chart.series.push_back(curve_of(setting, values[axis]));
        if (chart.series.size() == most_curves) break;
    }
    leave_out_the_start(chart, result.classifies);
    return chart;
}

Sheet effects_sheet(const std::vector<SweepAxis>& axes, const SweepResult& result) {
    const Unit unit = score_of(result, "").unit;
    Sheet sheet{.title = "Each value",
                .note = "Validation scores, over all the settings that have it.",
                .columns = {{"Key"},
                            {"Value"},
                            {"Best", unit},
                            {"Mean", unit},
                            {"Mean unsteadiness", unit},
                            {"Failed runs", Unit::count}}};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        for (const std::string& value : axes[axis].values) {
            std::optional<double> best;
            double scores = 0;
            double unsteadiness = 0;
            double count = 0;
            std::uint32_t failures = 0;
            for (const SweepSetting& setting : result.settings) {
                if (setting.values[axis] != value) continue;
                failures += setting.failures;
                if (!has_scores(setting)) continue;
                if (!best) best = setting.score.mean;
                scores += setting.score.mean;
                unsteadiness += setting.unsteadiness;
                ++count;
            }
            if (value == result.settings.front().values[axis])
                sheet.marked.push_back(sheet.rows.size());
            sheet.rows.push_back({axes[axis].key, value, best, best ? scores / count : Cell(),
                                  best ? unsteadiness / count : Cell(), failures});
        }
    }
    return sheet;
}

std::vector<Figure> figures_of(const SweepResult& result) {
    const SweepSetting& best = result.settings.front();
    const auto figure = [&](const char* rows, const MeanAndSpread& score) {
        const std::string whole = describe(score, result.classifies);
        const std::string note = score.spread ? "spread " + whole.substr(whole.rfind(' ') + 1) : "";
        return Figure{score_of(result, rows), score.mean, note};
    };
    std::vector<Figure> figures{figure("Validation", best.score)};
    if (result.test) figures.push_back(figure("Test", *result.test));
    double seconds = 0;
    for (const SweepSetting& setting : result.settings) {
        for (const SweepRun& run : setting.runs) seconds += run.seconds;
    }
    figures.push_back({{"Settings", Unit::count},
                       result.settings.size(),
                       counted(best.runs.size(), "run") + " of each"});
    figures.push_back({{"Time", Unit::seconds}, seconds, "of all runs, added up"});
    return figures;
}

}  // namespace

std::string describe(const MeanAndSpread& score, bool classifies) {
    const auto spell = [classifies](double value) {
        return classifies ? fmt::format("{:.2f}%", 100 * value) : fmt::format("{:.4g}", value);
    };
    return (classifies ? "accuracy " : "RMSE ") + spell(score.mean) +
           (score.spread ? " +- " + spell(*score.spread) : "");
}

Sheet results_sheet(const std::vector<SweepAxis>& axes, const SweepResult& result) {
    const Quantity score = score_of(result, "Validation");
    const bool simulated = result.mode == SweepMode::simulate;
    Sheet sheet{.title = "Every setting",
                .note =
                    "Means of the repeats. Spread is their standard deviation. Unsteadiness is "
                    "the ground that a curve loses from one step to the next, on average.",
                .columns = {{"Rank", Unit::count}},
                .marked = {0}};
    for (const SweepAxis& axis : axes) sheet.columns.push_back({axis.key});
    sheet.columns.insert(sheet.columns.end(), {{"Parameters", Unit::count},
                                               {"Failed runs", Unit::count},
                                               score,
                                               {"Spread", score.unit},
                                               {"Unsteadiness", score.unit},
                                               {"Validation loss"},
                                               {step_of(result) + 's', Unit::count}});
    if (simulated) sheet.columns.push_back({"Bytes", Unit::bytes});
    for (const SweepSetting& setting : result.settings) {
        std::vector<Cell> row{sheet.rows.size() + 1};
        row.insert(row.end(), setting.values.begin(), setting.values.end());
        row.insert(row.end(), {validate(setting.job).parameters, setting.failures});
        if (has_scores(setting)) {
            row.insert(
                row.end(),
                {setting.score.mean, setting.score.spread, setting.unsteadiness, setting.loss,
                 mean_of(setting, [](const SweepRun& run) { return run.curve.size(); }),
                 mean_of(setting, [](const SweepRun& run) { return run.bytes; })});
        }
        row.resize(sheet.columns.size());
        sheet.rows.push_back(std::move(row));
    }
    return sheet;
}

Page sweep_page(std::string title, const std::vector<SweepAxis>& axes, const SweepResult& result) {
    const SweepSetting& best = result.settings.front();
    Page page(std::move(title), "Best on the validation rows: " + describe(axes, best));
    page.add(figures_of(result));
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
        page.add(chart_along(axes, axis, result));
    page.add(results_sheet(axes, result));
    if (axes.size() > 1) page.add(effects_sheet(axes, result));
    Sheet failures{.title = "Failures", .columns = {{"Setting"}, {"Cause"}}};
    for (const SweepSetting& setting : result.settings) {
        for (const SweepRun& run : setting.runs) {
            if (!run.failure.empty())
                failures.rows.push_back({describe(axes, setting), run.failure});
        }
    }
    if (!failures.rows.empty()) page.add(failures);
    return page;
}

}  // namespace fedling
