#pragma once

#include <fedling/data/read.hpp>

#include "data/array.hpp"
#include "data/columns.hpp"

/// Each reader leaves the missing values that the rules allow in its table, as NaN or
/// `missing_code`, and leaves one-hot labels as numeric targets. All throw InputError.
namespace fedling {

/// Decompresses a file, and takes out its arrays unless it is text.
[[nodiscard]] std::optional<ArchivedArrays> unpack(FileContents& file, Purpose purpose);

/// A file that holds no arrays, as UTF-8.
[[nodiscard]] std::string csv_text(FileContents file, const CsvFormat& format);

[[nodiscard]] Table read_csv(FileContents file, const ReadRules& rules, Content content);
[[nodiscard]] Table read_array(const Array& array, const ReadRules& rules, Content content);

}  // namespace fedling
