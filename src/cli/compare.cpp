#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <fedling/lab/compare.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {
namespace {

std::string status_of(const Trial& trial) {
    return fmt::format("{} at {:g} dB, seed {}: {}", name_of(trial.mode), trial.snr_db, trial.seed,
                       trial.test ? describe(*trial.test) : "failed: " + trial.failure);
}

std::string text_of(const Cell& cell, Unit unit) {
    if (const auto* const text = std::get_if<std::string>(&cell.value)) return *text;
    const double number = std::get<double>(cell.value);
    if (!std::isfinite(number)) return "-";
    return unit == Unit::share ? fmt::format("{:.2f}%", 100 * number)
                               : fmt::format("{:.4g}", number);
}

/// As many of the columns as a terminal has room for.
void print_means(const Sheet& means) {
    const std::vector<std::pair<std::string_view, std::string_view>> shown{
        {"snr_db", "SNR, dB"},
        {"mode", "mode"},
        {"test_accuracy", "accuracy"},
        {"test_rmse", "RMSE"},
        {"reconstruction_error", "attack MSE"},
        {"error_of_guessing_mean", "mean's MSE"},
        {"device_joules", "device, J"},
        {"communication_joules", "radio, J"},
        {"failed", "failed"}};
    std::vector<std::string> lines(1 + means.rows.size());
    for (const auto& [name, heading] : shown) {
        const auto column = std::ranges::find(means.columns, name, &Quantity::name);
        if (column == means.columns.end()) continue;
        const auto index = static_cast<std::size_t>(column - means.columns.begin());
        const std::size_t width = column->unit == Unit::count || lines[0].empty() ? 7 : 11;
        lines[0] += fmt::format("{:>{}}", heading, width);
        for (std::size_t row = 0; row < means.rows.size(); ++row) {
            lines[row + 1] +=
                fmt::format("{:>{}}", text_of(means.rows[row][index], column->unit), width);
        }
    }
    for (const std::string& line : lines) print_result(line);
}

}  // namespace

void run(const CompareCommand& command) {
    const Job job = load_job(command.job.file, command.job.overrides);
    std::optional<Progress> progress;
    const auto on_trial = [&progress](const Trial& trial, std::size_t done, std::size_t runs) {
        if (!progress) progress.emplace("run", static_cast<std::uint32_t>(runs));
        progress->finish_step(static_cast<std::uint32_t>(done), status_of(trial));
    };
    const Comparison comparison = compare(job, {.snrs_db = command.snrs_db,
                                                .repeats = command.repeats,
                                                .job_codecs = command.job_codecs,
                                                .out = command.run.out,
                                                .overwrite = command.run.overwrite,
                                                .threads = command.run.threads,
                                                .on_trial = on_trial});
    progress.reset();
    print_notes(comparison.notes);
    print_result(comparison.setting());
    print_means(comparison.means());
    print_result(fmt::format("the devices' energy is {}, and the radio's estimated",
                             comparison.trials.front().costs.computation.source()));
    print_result("saved comparison.csv, runs.csv and report.html in " + command.run.out);
    if (std::ranges::none_of(comparison.trials,
                             [](const Trial& one) { return one.test.has_value(); })) {
        throw RunError({.cause = "every run failed: " + comparison.trials.front().failure});
    }
}

}  // namespace fedling::cli
