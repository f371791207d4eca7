#include <fedling/report/run_history.hpp>

#include <fstream>

#include <fedling/support/error.hpp>
#include <fedling/support/files.hpp>

#include "support/json.hpp"

namespace fedling {
namespace {

InputError damaged(const std::filesystem::path& file, std::string place) {
    return InputError({file.string(), std::move(place), "is not a JSON object, as a run writes",
                       "restore the file, or repeat the run"});
}

}  // namespace

std::string run_name(const std::filesystem::path& directory) {
    // The slash makes "runs/a", "runs/a/" and "." alike.
    const auto whole = (std::filesystem::absolute(directory) / "").lexically_normal();
    return whole.parent_path().filename().string();
}

RunHistory RunHistory::load(const std::filesystem::path& directory) {
    RunHistory history(run_name(directory));
    // A line at a time, since each may list thousands of workers. One with no end is torn.
    std::ifstream lines(directory / metrics_file_name);
    for (std::string line; std::getline(lines, line) && !lines.eof();) {
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        if (history.add_metrics(line)) continue;
        throw damaged(directory / metrics_file_name, "line " + std::to_string(history.steps() + 1));
    }
    const auto summary = directory / summary_file_name;
    std::error_code ignored;
    if (std::filesystem::exists(summary, ignored) &&
        !history.set_summary(read_file(summary, largest_file_bytes))) {
        throw damaged(summary, "");
    }
    return history;
}

bool RunHistory::add_metrics(std::string_view line) {
    const auto numbers = top_level_numbers(line);
    if (!numbers) return false;
    ++steps_;
    for (const auto& [key, value] : *numbers) {
        Curve& curve = curves_[key];
        // Workers score the model that a round begins with.
        curve.steps.push_back(static_cast<double>(steps_ - (key.starts_with("held_out_") ? 1 : 0)));
        curve.values.push_back(value);
    }
    return true;
}

bool RunHistory::set_summary(std::string_view json) {
    const auto numbers = top_level_numbers(json);
    if (!numbers) return false;
    summary_ = {numbers->begin(), numbers->end()};
    // The workers' scores of the final model are in no round's line.
    const auto last_step = static_cast<double>(steps_);
    if (latest("best_round").value_or(last_step) != last_step) return true;
    for (auto& [key, curve] : curves_) {
        if (curve.steps.back() == last_step || !summary_.contains(key)) continue;
        curve.steps.push_back(last_step);
        curve.values.push_back(summary_[key]);
    }
    return true;
}

const Curve& RunHistory::curve(std::string_view key) const {
    static const Curve none;
    const auto found = curves_.find(key);
    return found == curves_.end() ? none : found->second;
}

std::optional<double> RunHistory::latest(std::string_view key) const {
    if (const auto found = summary_.find(key); found != summary_.end()) return found->second;
    const std::vector<double>& values = curve(key).values;
    return values.empty() ? std::nullopt : std::optional(values.back());
}

}  // namespace fedling
