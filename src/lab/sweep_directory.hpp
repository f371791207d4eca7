#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>

#include <fedling/lab/sweep.hpp>
#include <fedling/support/files.hpp>

namespace fedling {

/// All that decides a run's outcome.
struct RunIdentity {
    std::string job;  ///< From `to_json`.
    SweepMode mode = SweepMode::train;
    std::uint64_t data_digest = 0;  ///< Of the rows, and of any model that the job starts from.

    bool operator<(const RunIdentity& other) const {
        return std::tie(job, mode, data_digest) <
               std::tie(other.job, other.mode, other.data_digest);
    }
};

/// The directory of a sweep: a record of each run as it ends, and then the results.
class SweepDirectory {
public:
    /// Throws InputError if it holds another kind of run, or a damaged record.
    SweepDirectory(std::filesystem::path path, bool overwrite);

    /// The runs that were recorded before it was opened.
    [[nodiscard]] const std::map<RunIdentity, SweepRun>& earlier() const { return earlier_; }

    void record(const RunIdentity& identity, const SweepRun& run) const;
    void finish(const std::vector<SweepAxis>& axes, const SweepResult& result) const;

private:
    void read_records();

    std::filesystem::path path_;
    DirectoryLock lock_;
    std::map<RunIdentity, SweepRun> earlier_;
};

}  // namespace fedling
