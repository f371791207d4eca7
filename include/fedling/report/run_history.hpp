#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fedling {

/// What a run calls the files in its directory.
inline constexpr const char* metrics_file_name = "metrics.jsonl";
inline constexpr const char* summary_file_name = "summary.json";
inline constexpr const char* report_file_name = "report.html";

/// The last part of the directory's path.
[[nodiscard]] std::string run_name(const std::filesystem::path& directory);

/// One key of a run's metrics, at each epoch or round that has it.
struct Curve {
    std::vector<double> steps;
    std::vector<double> values;
};

/// The numbers in a run's metrics and summary.
class RunHistory {
public:
    explicit RunHistory(std::string name = {}) : name_(std::move(name)) {}

    /// Reads a run's directory, and takes its name. The run need not have finished, or begun.
    /// Throws InputError for a damaged file.
    [[nodiscard]] static RunHistory load(const std::filesystem::path& directory);

    /// Each takes a JSON object, and returns false if it is none.
    bool add_metrics(std::string_view line);
    bool set_summary(std::string_view json);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    void rename(std::string name) { name_ = std::move(name); }
    [[nodiscard]] bool is_federation() const { return curves_.contains("round"); }
    [[nodiscard]] bool is_finished() const noexcept { return !summary_.empty(); }
    /// The epochs or rounds so far.
    [[nodiscard]] std::size_t steps() const noexcept { return steps_; }

    /// It is empty for a key that the run lacks.
    [[nodiscard]] const Curve& curve(std::string_view key) const;
    /// From the summary, or else the last of the metrics.
    [[nodiscard]] std::optional<double> latest(std::string_view key) const;

private:
    std::string name_;
    std::size_t steps_ = 0;
    std::map<std::string, Curve, std::less<>> curves_;
    std::map<std::string, double, std::less<>> summary_;
};

}  // namespace fedling
