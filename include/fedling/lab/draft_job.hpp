#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <fedling/data/read.hpp>

namespace fedling {

struct DraftOptions {
    /// A column's name, or its number from 1. Only a file with labels beside it needs none.
    std::string target;
    std::optional<Task> task;            ///< By default, it is judged from the target's values.
    std::vector<std::string> overrides;  ///< How to read the file, as in "data.decimal=,".
    std::filesystem::path job_file;      ///< Where the job will be, since its paths start there.
};

struct JobDraft {
    std::string text;                ///< A job file.
    std::vector<std::string> notes;  ///< Each choice that the user should know of.
};

/// A sensible first job for a data file (see docs/tuning.md). Throws InputError.
[[nodiscard]] JobDraft draft_job(const DataFile& source, const DraftOptions& options);

}  // namespace fedling
