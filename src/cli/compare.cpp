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

void print_sheet(const Sheet& sheet) {
    std::vector<std::string> lines(1 + sheet.rows.size());
    for (std::size_t index = 0; index < sheet.columns.size(); ++index) {
        const Quantity& column = sheet.columns[index];
        std::vector cells{column.name};
        for (const auto& row : sheet.rows) cells.push_back(text_of(row[index], column.unit));
        const std::size_t width = std::ranges::max(cells, {}, std::ranges::size).size();
        for (std::size_t line = 0; line < lines.size(); ++line) {
            lines[line] += fmt::format("{:>{}}", cells[line], width + (index == 0 ? 0 : 2));
        }
    }
    for (const std::string& line : lines) print_result(line);
    print_result(sheet.note);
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
    for (const std::string& line : comparison.setting()) print_result(line);
    print_sheet(comparison.headline());
    print_result("saved comparison.csv, runs.csv and report.html in " + command.run.out);
    if (std::ranges::none_of(comparison.trials,
                             [](const Trial& one) { return one.test.has_value(); })) {
        throw RunError({.cause = "every run failed: " + comparison.trials.front().failure});
    }
}

}  // namespace fedling::cli
