#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>
#include <fedling/spec/architecture.hpp>
#include <fedling/spec/image.hpp>
#include <fedling/support/text.hpp>

namespace fedling {

/// What a model learns: the class of a row, or numbers.
enum class Task : std::uint8_t { classification, regression };

/// What becomes of a row with an empty, `?`, `NA` or `NaN` cell.
enum class Missing : std::uint8_t {
    error,
    drop,
    mean,  ///< A feature takes its mean over the training rows. A row with no target is dropped.
};

/// How a CSV file is written. What is left unset is worked out from the file.
struct CsvFormat {
    std::vector<std::string> columns;  ///< Names for a file that has no header.
    std::optional<bool> header;
    std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
    std::optional<char> decimal;
    std::optional<std::uint32_t> skip_lines;
    Encoding encoding = Encoding::utf8;

    bool operator==(const CsvFormat&) const = default;
};

/// Throws InputError, which names `file`, for marks that no CSV file can have.
void validate(const CsvFormat& format, const std::string& file);

/// A column of names, each of which becomes an input that is 0 or 1.
struct CategoryColumn {
    std::string column;
    std::vector<std::string> values;  ///< In a job, empty for those of the data.

    bool operator==(const CategoryColumn&) const = default;
};

/// A job's `data.image` (see docs/images.md).
struct ImageRules {
    /// Height, width and 1 or 3 channels. By default, the model's input.
    std::optional<Shape> shape;
    Fit fit = Fit::stretch;
    Extent frame{120, 160};  ///< The size of raw RGB565 frames, and their byte order.
    ByteOrder byte_order = ByteOrder::big;

    bool operator==(const ImageRules&) const = default;
};

/// What a file is read for.
enum class Purpose : std::uint8_t {
    training,
    testing,     ///< Prefers an archive's `x_test` to its `x_train`.
    predicting,  ///< Reads no targets and drops no rows.
};

/// How to turn a file into rows. A column is given by its name, in any letter case, or by its
/// number from 1.
struct ReadRules {
    Task task = Task::classification;
    std::vector<std::string> target;  ///< The last column, if empty.
    /// By name only, in the order to take them. If empty, all other columns as they come.
    std::vector<std::string> features;
    std::vector<std::string> ignore;  ///< A file need not have these.
    Missing missing = Missing::error;
    CsvFormat csv;
    std::vector<std::string> groups;  ///< Columns to keep as `Table::groups`, where present.
    /// The model's inputs, if known. It tells whether a file without names holds targets too.
    std::uint32_t inputs = 0;
    Purpose purpose = Purpose::training;
    std::vector<CategoryColumn> categories;
    std::optional<TextRules> text;
    std::optional<ImageRules> image;
    Shape input;  ///< The model's, if known. Images are resized to it.

    bool operator==(const ReadRules&) const = default;
};

struct DataFile {
    std::filesystem::path file;
    std::filesystem::path labels;  ///< Only if the targets are in a file of their own.

    bool operator==(const DataFile&) const = default;
};

/// A file that is already in memory. Its name is for messages.
struct FileContents {
    std::string name;
    std::string bytes;
};

/// Reads CSV, IDX, NPY or NPZ, gzipped or not, whatever the file is called; or an image, or a
/// folder of them. Column names come back in lower case, and labels such as "1.0" as "1". Throws
/// InputError.
[[nodiscard]] Dataset read_dataset(const DataFile& source, const ReadRules& rules = {});
[[nodiscard]] Dataset parse_dataset(FileContents file, std::optional<FileContents> labels,
                                    const ReadRules& rules = {});

/// A label as data sets spell it: without surrounding spaces, and a whole number in its plain form.
[[nodiscard]] std::string canonical_label(std::string_view label);

}  // namespace fedling
