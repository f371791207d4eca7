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
/// Plain sentences look like a table of one column, so only a file's name tells them apart.
[[nodiscard]] bool is_named_as_table(std::string_view file);
/// Each line as a sentence, but for blank ones at the end.
[[nodiscard]] Table read_lines(FileContents file, Encoding encoding);
[[nodiscard]] Table read_image_folder(const std::filesystem::path& folder, const ReadRules& rules);
[[nodiscard]] Table read_one_image(const FileContents& file, const ReadRules& rules);
[[nodiscard]] Table read_array(const Array& array, const ReadRules& rules, Content content);

}  // namespace fedling
