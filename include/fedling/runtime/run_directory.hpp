#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include <fedling/report/run_report.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/record.hpp>

namespace fedling {

/// Not job.json, which the user's own file may be called.
inline constexpr const char* run_job_file_name = "job_as_run.json";

/// The directory that receives a run's model, metrics, report and summary.
/// Only one run at a time can have it open.
class RunDirectory {
public:
    /// What to do about the files of an earlier run.
    enum class Existing : std::uint8_t {
        refuse,
        overwrite,  ///< Removes them, and no other file.
        resume,     ///< Keeps them if there is a checkpoint, and otherwise refuses.
    };

    /// Creates the directory if need be. Throws InputError.
    RunDirectory(std::filesystem::path path, Existing existing);

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
    /// Where a leader keeps its checkpoint.
    [[nodiscard]] std::filesystem::path checkpoint_path() const;
    /// Whether it has a summary.
    [[nodiscard]] bool is_finished() const;

    /// Adds the line of an epoch or a round.
    void add_metrics(const Record& line) const;
    /// For a run that resumes: drops the lines after the first `count`, a torn one included, and
    /// the summary and the report, since the run is no longer finished.
    void rewind(std::size_t count) const;
    /// Notes the job as it was run, by which later commands find the rows that it trained on.
    void record_job(const Job& job) const;
    /// Writes the model, the report and then the summary, whose presence marks a finished run.
    void finish(const Model& model, const Record& summary, const RunDetails& details = {}) const;
    /// Writes a report of the metrics so far, if there are any and the disk allows.
    void report_failure(const RunDetails& details, const char* why) const noexcept;

private:
    std::filesystem::path path_;
    DirectoryLock lock_;
};

/// The keys that every summary starts with: `parameters`, `train_examples` and those of `test`.
[[nodiscard]] Record summary_of(const Model& model, std::uint64_t train_examples,
                                const std::optional<Evaluation>& test);

}  // namespace fedling
