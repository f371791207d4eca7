#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fedling/report/mistakes.hpp>
#include <fedling/report/page.hpp>
#include <fedling/report/run_history.hpp>

/// The pages of one run and of several.
namespace fedling {

/// What a report shows beside a run's history.
struct RunDetails {
    std::string model;  ///< In a line.
    std::optional<Mistakes> mistakes;
    Sheet workers;
    std::vector<std::string> notes;
};

/// The page of a run that has ended.
[[nodiscard]] Page run_page(const RunHistory& history, const RunDetails& details);
/// The page of one that has failed, or was stopped.
[[nodiscard]] Page failure_page(const RunHistory& history, const RunDetails& details,
                                const std::string& why);

/// Two parts of a run's page, which a live one has too.
[[nodiscard]] std::vector<Figure> score_figures(const RunHistory& history);
void add_curves(Page& page, const RunHistory& history);

/// The runs in these directories, finished or not, in one table and on the same charts. Throws
/// InputError for a directory that holds none.
[[nodiscard]] Page overlay_page(std::span<const std::filesystem::path> directories);

}  // namespace fedling
