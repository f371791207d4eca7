#include <fedling/report/run_report.hpp>

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

/// A key of the metrics is some rows' prefix and then a measure's, as in "test_loss".
struct Rows {
    const char* prefix;
    const char* name;
};
struct Measure {
    const char* key;
    const char* title;
    const char* noun;
    Unit unit;
};

constexpr Rows training_rows{"train_", "Training"};
/// The most telling come first.
constexpr std::array all_rows{Rows{"test_", "Test"}, Rows{"validation_", "Validation"},
                              Rows{"held_out_", "Held-out"}, training_rows};
constexpr std::array measures{Measure{"accuracy", "Accuracy", "accuracy", Unit::share},
                              Measure{"rmse", "RMSE", "RMSE", Unit::number},
                              Measure{"loss", "Loss", "loss", Unit::number}};

std::string key_of(const Rows& rows, const Measure& measure) {
    return std::string(rows.prefix) + measure.key;
}

Quantity quantity_of(const Rows& rows, const Measure& measure) {
    return {fmt::format("{} {}", rows.name, measure.noun), measure.unit};
}

Quantity step_of(const RunHistory& history) {
    return {history.is_federation() ? "Round" : "Epoch", Unit::count};
}

void add_series(Chart& chart, const Curve& curve, Series series) {
    if (curve.values.empty()) return;
    series.x = curve.steps;
    series.y = curve.values;
    chart.series.push_back(std::move(series));
    // A loss that falls far would lie flat on the axis.
    double least = curve.values.front();
    double most = least;
    for (const Series& one : chart.series) {
        least = std::min(least, std::ranges::min(one.y));
        most = std::max(most, std::ranges::max(one.y));
    }
    chart.log_y = chart.y.unit == Unit::number && least > 0 && most > 50 * least;
}

std::vector<Figure> size_figures(const RunHistory& history) {
    const auto count = [&](const char* key, const char* noun) {
        return counted(static_cast<std::uint64_t>(history.latest(key).value_or(0)), noun);
    };
    std::vector<Figure> figures{{{step_of(history).name + 's', Unit::count},
                                 history.steps(),
                                 "on " + count("train_examples", "row")},
                                {{"Time", Unit::seconds}, history.latest("seconds")}};
    const std::string step = lower_case(step_of(history).name);
    if (const auto best = history.latest("best_" + step)) {
        figures.front().note += fmt::format("; {} {} kept", step, *best);
    }
    if (history.latest("bytes_up")) {
        figures.push_back({{"Sent up", Unit::bytes},
                           history.latest("bytes_up"),
                           "by " + count("workers", "worker")});
        figures.push_back({{"Sent down", Unit::bytes}, history.latest("bytes_down")});
    }
    return figures;
}

std::vector<RunHistory> load_runs(std::span<const std::filesystem::path> directories) {
    std::vector<RunHistory> runs;
    std::map<std::string, int> uses;
    for (const std::filesystem::path& directory : directories) {
        runs.push_back(RunHistory::load(directory));
        ++uses[runs.back().name()];
        if (runs.back().steps() > 0) continue;
        throw InputError({directory.string(), "",
                          fmt::format("has no {} with an epoch or a round", metrics_file_name),
                          "give a directory that was the --out of train, simulate or leader"});
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
        if (uses[runs[index].name()] > 1) runs[index].rename(directories[index].string());
    }
    return runs;
}

Sheet results_of(const std::vector<RunHistory>& runs) {
    Sheet table{.title = "Results", .columns = {{"Run"}, {"Length"}}};
    for (const RunHistory& run : runs) {
        table.rows.push_back({run.name(), counted(run.steps(), lower_case(step_of(run).name)) +
                                              (run.is_finished() ? "" : ", unfinished")});
    }
    const auto add_column = [&](const std::string& key, Quantity column) {
        if (std::ranges::none_of(runs, [&](const auto& run) { return bool(run.latest(key)); }))
            return;
        table.columns.push_back(std::move(column));
        for (std::size_t index = 0; index < runs.size(); ++index) {
            table.rows[index].emplace_back(runs[index].latest(key));
        }
    };
    for (const Rows& rows : all_rows) {
        for (const Measure& measure : measures) {
            add_column(key_of(rows, measure), quantity_of(rows, measure));
        }
    }
    add_column("parameters", {"Parameters", Unit::count});
    add_column("seconds", {"Time", Unit::seconds});
    add_column("bytes_up", {"Sent up", Unit::bytes});
    add_column("bytes_down", {"Sent down", Unit::bytes});
    return table;
}

Chart overlay_of(const std::vector<RunHistory>& runs, const std::string& key,
                 const Quantity& score) {
    Chart chart{.title = score.name, .x = step_of(runs.front()), .y = {"", score.unit}};
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const RunHistory& run = runs[index];
        if (run.is_federation() != runs.front().is_federation()) chart.x.name = "Epoch or round";
        add_series(chart, run.curve(key), {.name = run.name(), .colour = index});
    }
    return chart;
}

/// The federations' curves of `chart`, against the bytes that they had moved by then.
Chart against_bytes(const Chart& chart, const std::vector<RunHistory>& runs) {
    Chart result{.title = chart.title + " for the bytes moved",
                 .x = {"Up and down", Unit::bytes},
                 .y = chart.y,
                 .log_x = true};
    for (Series series : chart.series) {
        const RunHistory& run = runs[*series.colour];
        const std::vector<double>& up = run.curve("bytes_up").values;
        const std::vector<double>& down = run.curve("bytes_down").values;
        if (up.size() != series.x.size() || down.size() != up.size()) continue;
        std::ranges::transform(up, down, series.x.begin(), std::plus());
        result.series.push_back(std::move(series));
    }
    return result;
}

}  // namespace

std::vector<Figure> score_figures(const RunHistory& history) {
    std::vector<Figure> figures;
    for (const Rows& rows : all_rows) {
        const bool is_training = std::string_view(rows.prefix) == training_rows.prefix;
        if (figures.size() == 2 || (is_training && !figures.empty())) break;
        const auto measure = std::ranges::find_if(
            measures, [&](const Measure& one) { return bool(history.latest(key_of(rows, one))); });
        if (measure == measures.end()) continue;
        figures.push_back({quantity_of(rows, *measure), history.latest(key_of(rows, *measure))});
        if (const auto examples = history.latest(std::string(rows.prefix) + "examples");
            examples && !is_training) {
            figures.back().note = "on " + counted(static_cast<std::uint64_t>(*examples), "row");
        }
    }
    return figures;
}

void add_curves(Page& page, const RunHistory& history) {
    for (const Measure& measure : measures) {
        Chart chart{.title = measure.title, .x = step_of(history), .y = {"", measure.unit}};
        for (std::size_t index = 0; index < all_rows.size(); ++index) {
            const Rows& rows = all_rows.at(index);
            const bool is_training = index + 1 == all_rows.size();
            add_series(chart, history.curve(key_of(rows, measure)),
                       {.name = rows.name,
                        .style = is_training ? Series::Style::dashed : Series::Style::line,
                        .colour = is_training ? Series::grey : index});
        }
        if (!chart.series.empty()) page.add(chart);
    }
}

Page run_page(const RunHistory& history, const RunDetails& details) {
    Page page(history.name(), details.model);
    std::vector<Figure> figures = score_figures(history);
    for (Figure& figure : size_figures(history)) figures.push_back(std::move(figure));
    page.add(figures);
    add_curves(page, history);
    if (details.mistakes) {
        page.add_heading("Mistakes on " + details.mistakes->rows);
        std::visit([&](const auto& tally) { tally.add_to(page); }, details.mistakes->tally);
    }
    if (!details.workers.rows.empty()) page.add_heading("Federation").add(details.workers);
    if (!details.notes.empty()) page.add_heading("Notes");
    for (const std::string& note : details.notes) page.add_text(note);
    return page;
}

Page failure_page(const RunHistory& history, const RunDetails& details, const std::string& why) {
    Page page(history.name(), details.model);
    page.add_heading("The run did not finish").add_text(why);
    if (!details.workers.rows.empty()) page.add(details.workers);
    add_curves(page, history);
    return page;
}

Page overlay_page(std::span<const std::filesystem::path> directories) {
    const std::vector<RunHistory> runs = load_runs(directories);
    if (runs.empty()) throw InputError({.cause = "there are no runs to report on"});
    Page page(runs.size() == 1 ? runs.front().name() : counted(runs.size(), "run"));
    page.add(results_of(runs));
    std::optional<Chart> costs;
    for (const Rows& rows : all_rows) {
        for (const Measure& measure : measures) {
            const Chart chart = overlay_of(runs, key_of(rows, measure), quantity_of(rows, measure));
            if (chart.series.empty()) continue;
            page.add(chart);
            if (!costs) costs = against_bytes(chart, runs);
        }
    }
    if (costs && !costs->series.empty()) page.add(*costs);
    return page;
}

}  // namespace fedling
