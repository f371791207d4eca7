#pragma once

#include <string>
#include <vector>

#include <fedling/lab/draft_job.hpp>

namespace fedling {

/// What each of a file's columns is good for, and its rows when read that way.
struct DataSurvey {
    ReadRules rules;  ///< Its `groups` has the column that says whose row it is, if there is one.
    Dataset rows;
    std::vector<std::string> notes;
};

/// Throws InputError.
[[nodiscard]] DataSurvey survey(const DataFile& source, const DraftOptions& options);

}  // namespace fedling
