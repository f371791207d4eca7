// A comparison's tables and charts.

#include <fedling/lab/compare.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <fedling/lab/spread.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

/// One number from each run. NaN stands for none, and shows as a blank.
struct Measure {
    Quantity column;
    double (*of)(const Trial&);
};

double score(const Trial& trial) {
    return trial.test ? trial.test->accuracy.value_or(trial.test->rmse.value_or(NAN)) : NAN;
}
double reconstruction_error(const Trial& trial) {
    return trial.attack ? trial.attack->error : NAN;
}
double error_of_mean(const Trial& trial) {
    return trial.attack ? trial.attack->error_of_mean : NAN;
}
double device_joules(const Trial& trial) {
    return trial.costs.computation.device_joules;
}
double communication_joules(const Trial& trial) {
    return trial.costs.uplink_joules + trial.costs.downlink_joules;
}
double observed_error_rate(const Trial& trial) {
    return static_cast<double>(trial.costs.bit_errors) /
           static_cast<double>(trial.costs.exposed_bits);
}

bool classifies(const Job& job) {
    return schema_rules(job).task == Task::classification;
}

Quantity score_column(const Job& job, const std::string& suffix = {}) {
    return classifies(job) ? Quantity{"test_accuracy" + suffix, Unit::share}
                           : Quantity{"test_rmse" + suffix};
}

/// All but the score.
std::vector<Measure> other_measures() {
    return {{{"reconstruction_error"}, reconstruction_error},
            {{"error_of_guessing_mean"}, error_of_mean},
            {{"device_joules"}, device_joules},
            {{"communication_joules"}, communication_joules},
            {{"uplink_joules"}, [](const Trial& trial) { return trial.costs.uplink_joules; }},
            {{"leader_joules"},
             [](const Trial& trial) { return trial.costs.computation.leader_joules; }},
            {{"bits_up", Unit::count},
             [](const Trial& trial) { return static_cast<double>(trial.costs.bits_up); }},
            {{"bits_down", Unit::count},
             [](const Trial& trial) { return static_cast<double>(trial.costs.bits_down); }},
            {{"bit_error_rate"}, observed_error_rate}};
}

/// The repeats of one mode at one SNR.
using Repeats = std::span<const Trial>;

/// Of the runs that finished.
std::vector<double> values_of(Repeats repeats, double (*measure)(const Trial&)) {
    std::vector<double> values;
    for (const Trial& trial : repeats) {
        if (trial.test) values.push_back(measure(trial));
    }
    return values;
}

MeanAndSpread mean_of(Repeats repeats, double (*measure)(const Trial&)) {
    const std::vector<double> values = values_of(repeats, measure);
    return values.empty() ? MeanAndSpread{NAN} : mean_and_spread(values);
}

std::size_t failures_in(Repeats repeats) {
    return repeats.size() - values_of(repeats, score).size();
}

std::vector<Repeats> group(Repeats trials) {
    std::vector<Repeats> groups;
    while (!trials.empty()) {
        const auto end = std::ranges::find_if(trials, [&](const Trial& trial) {
            return trial.mode != trials.front().mode || trial.snr_db != trials.front().snr_db;
        });
        groups.push_back(trials.first(static_cast<std::size_t>(end - trials.begin())));
        trials = trials.subspan(groups.back().size());
    }
    return groups;
}

std::string computation_source(Repeats trials) {
    const auto is_measured = [](const Trial& trial) { return trial.costs.computation.is_measured; };
    return std::string(
        Computation{.is_measured = std::ranges::all_of(trials, is_measured)}.source());
}

void add_common_columns(Sheet& sheet) {
    for (const Measure& measure : other_measures()) sheet.columns.push_back(measure.column);
    sheet.columns.push_back({"computation_energy"});
    sheet.columns.push_back({"communication_energy"});
}

void add_point(Series& series, double x, const std::vector<double>& values) {
    if (values.empty() || std::isnan(values.front())) return;
    series.x.push_back(x);
    series.y.push_back(mean_and_spread(values).mean);
    series.low.push_back(std::ranges::min(values));
    series.high.push_back(std::ranges::max(values));
    series.style = series.x.size() == 1 ? Series::Style::dots : Series::Style::line;
}

/// A line for each mode, in a band from the lowest repeat to the highest.
Chart by_snr(Chart chart, Repeats trials, double (*measure)(const Trial&)) {
    chart.x = {"SNR, dB"};
    for (const Repeats repeats : group(trials)) {
        const Trial& first = repeats.front();
        const auto index = static_cast<std::size_t>(first.mode);
        if (index >= chart.series.size()) chart.series.resize(index + 1);
        chart.series[index].name = name_of(first.mode);
        add_point(chart.series[index], first.snr_db, values_of(repeats, measure));
    }
    return chart;
}

Chart privacy_chart(Repeats trials) {
    Chart chart = by_snr({.title = "An attacker's reconstruction error",
                          .note = "On held-out rows. Higher is more private.",
                          .y = {"Mean squared error"}},
                         trials, reconstruction_error);
    const Series guess = by_snr({}, trials, error_of_mean).series.front();
    chart.series.push_back({.name = "guessing the mean",
                            .x = guess.x,
                            .y = guess.y,
                            .style = guess.x.size() == 1 ? guess.style : Series::Style::dashed});
    return chart;
}

}  // namespace

std::vector<std::string> Comparison::setting() const {
    const JobFederation& federation = job.federation;
    const std::string epochs = counted(job.training.epochs, "epoch");
    std::vector lines{
        fmt::format("Channel: BPSK {} Rayleigh fading, and {}.",
                    job.channel.fading == Fading::rayleigh ? "with" : "without",
                    job.channel.mode == ChannelMode::errors ? "bit errors reach the values"
                                                            : "the link repeats damaged packets"),
        fmt::format("Central: {}.", epochs),
        fmt::format("Federated: {}, {} of {}, weights as {}.",
                    counted(federation.workers, "worker"), counted(federation.rounds, "round"),
                    counted(federation.local_epochs, "epoch"), name_of(federation.codec))};
    if (federation.split.cut == 0) return lines;
    lines.push_back(fmt::format("Split: {}, cut after {} of {}, activations as {}.", epochs,
                                federation.split.cut, counted(job.model.layers.size(), "layer"),
                                name_of(federation.split.codec)));
    return lines;
}

Sheet Comparison::headline() const {
    Sheet sheet{.title = "Means",
                .note = fmt::format("The devices' energy is {}, and the radio's estimated.",
                                    computation_source(trials)),
                .columns = {{"SNR"},
                            {"Mode"},
                            {classifies(job) ? "Accuracy" : "RMSE", score_column(job).unit},
                            {"Attack MSE"},
                            {"Guess MSE"},
                            {"Devices, J"},
                            {"Radio, J"},
                            {"Failed", Unit::count}}};
    for (const Repeats repeats : group(trials)) {
        std::vector<Cell> row{fmt::format("{:g} dB", repeats.front().snr_db),
                              std::string(name_of(repeats.front().mode))};
        for (const auto measure :
             {score, reconstruction_error, error_of_mean, device_joules, communication_joules}) {
            row.emplace_back(mean_of(repeats, measure).mean);
        }
        row.emplace_back(failures_in(repeats));
        sheet.rows.push_back(std::move(row));
    }
    return sheet;
}

Sheet Comparison::means() const {
    Sheet sheet{.title = "Means",
                .note = "Over the runs that finished.",
                .columns = {{"snr_db"},
                            {"mode"},
                            {"runs", Unit::count},
                            {"failed", Unit::count},
                            score_column(job),
                            score_column(job, "_sd")}};
    add_common_columns(sheet);
    for (const Repeats repeats : group(trials)) {
        const Trial& first = repeats.front();
        const MeanAndSpread scores = mean_of(repeats, score);
        std::vector<Cell> row{first.snr_db,   std::string(name_of(first.mode)),
                              repeats.size(), failures_in(repeats),
                              scores.mean,    scores.spread};
        for (const Measure& measure : other_measures()) {
            row.emplace_back(mean_of(repeats, measure.of).mean);
        }
        row.insert(row.end(), {computation_source(repeats), "estimated"});
        sheet.rows.push_back(std::move(row));
    }
    return sheet;
}

Sheet Comparison::runs() const {
    Sheet sheet{.title = "Runs", .columns = {{"snr_db"}, {"mode"}, {"seed"}, score_column(job)}};
    add_common_columns(sheet);
    sheet.columns.push_back({"failure"});
    for (const Trial& trial : trials) {
        std::vector<Cell> row{trial.snr_db, std::string(name_of(trial.mode)),
                              std::to_string(trial.seed), score(trial)};
        for (const Measure& measure : other_measures()) row.emplace_back(measure.of(trial));
        row.insert(row.end(), {computation_source({&trial, 1}), "estimated", trial.failure});
        sheet.rows.push_back(std::move(row));
    }
    return sheet;
}

Page Comparison::page() const {
    Page page("Central, federated and split learning over a radio",
              std::filesystem::path(job.source).filename().string());
    std::string paragraph;
    for (const std::string& line : setting()) paragraph += line + ' ';
    page.add_text(paragraph);
    for (const std::string& note : notes) page.add_text("Note: " + note + '.');
    page.add(headline());
    const bool is_measured =
        computation_source(trials) == Computation{.is_measured = true}.source();
    page.add(by_snr({.title = classifies(job) ? "Test accuracy" : "Test RMSE",
                     .note = "Each band runs from the lowest repeat to the highest.",
                     .y = {"", score_column(job).unit}},
                    trials, score));
    page.add(privacy_chart(trials));
    page.add(by_snr({.title = "Energy to communicate",
                     .note = fmt::format("Both ways. Estimated, at {:g} W in {:g} Hz.",
                                         job.energy.transmit_watts, job.energy.bandwidth_hz),
                     .y = {"Joules"},
                     .log_y = true},
                    trials, communication_joules));
    page.add(by_snr({.title = "Energy to compute on the devices",
                     .note = is_measured ? "Measured by RAPL, and shared out by processor time."
                                         : fmt::format("Estimated, as processor time at {:g} W.",
                                                       job.energy.cpu_watts),
                     .y = {"Joules"}},
                    trials, device_joules));
    page.add(runs());
    return page;
}

}  // namespace fedling
