#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <fedling/data/text.hpp>
#include <fedling/support/error.hpp>

namespace fedling {

/// A column of names, such as labels, with each distinct name stored once.
struct Categories {
    std::string column;
    std::vector<std::string> names;
    std::vector<std::uint32_t> codes;  ///< For each row, an index into `names`.
};

/// The storage behind a `Dataset`: rows as they were read, not yet scaled or put in order.
struct Table {
    /// A run of rows from one file.
    struct Origin {
        std::string file;
        std::string labels_file;  ///< If the targets had their own.
        std::uint32_t first_row = 0;
        bool is_text = false;
    };

    std::uint32_t rows = 0;
    std::vector<std::uint32_t> shape;  ///< The axes of one row's features.
    std::vector<std::string> columns;  ///< The features' names, if they have any.
    /// Row-major. NaN stands for a missing value.
    std::variant<std::vector<float>, std::vector<std::uint8_t>> features;

    /// A table has labels, or numeric targets, or neither.
    Categories labels;
    std::uint32_t target_count = 0;
    std::vector<float> targets;
    std::vector<std::string> target_columns;  ///< The names of either, if they have any.
    /// All of the header, if no target was named and so the last column was taken.
    std::vector<std::string> possible_targets;

    std::vector<Categories> groups;  ///< Columns that choose test rows or workers.
    std::vector<Origin> origins;
    /// Each row's line in a text file, or its place from 1 in an array. May be empty.
    std::vector<std::uint32_t> lines;
    std::vector<std::string> notes;  ///< What the reader left out, for the user to see.

    /// Features that are names, each of which becomes an input. An empty name is a missing value.
    std::vector<Categories> categories;
    std::vector<std::string> sentences;  ///< In UTF-8. A table that has them has no other features.
};

/// Some rows of a table. Copies and subsets share the table, which never changes.
/// `read_dataset` makes one from a file, and `make_dataset` from Eigen matrices.
class Dataset {
public:
    /// No rows.
    Dataset();
    /// Throws InputError if the parts of `table` differ in length.
    explicit Dataset(Table table);

    [[nodiscard]] std::uint32_t size() const noexcept {
        return rows_ ? static_cast<std::uint32_t>(rows_->size()) : table_->rows;
    }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    [[nodiscard]] std::uint32_t feature_count() const noexcept { return feature_count_; }
    [[nodiscard]] bool has_labels() const noexcept { return !table_->labels.codes.empty(); }
    [[nodiscard]] const std::vector<std::string>& notes() const noexcept { return table_->notes; }

    [[nodiscard]] const Table& table() const noexcept { return *table_; }
    /// Where in the table this data set's `row` is.
    [[nodiscard]] std::uint32_t table_row(std::uint32_t row) const noexcept {
        return rows_ ? (*rows_)[row] : row;
    }

    /// Writes a row's raw features, `feature_count()` of them.
    void read_features(std::uint32_t row, std::span<float> features) const noexcept;
    [[nodiscard]] std::span<const float> targets(std::uint32_t row) const noexcept;
    /// Only if `has_labels()`.
    [[nodiscard]] const std::string& label(std::uint32_t row) const noexcept;

    /// The table's sentences as words. Null until `with_words`, which readers and models call.
    [[nodiscard]] const Words* words() const noexcept { return words_.get(); }
    /// The same rows, with any sentences split by `rules`, if there are rules.
    [[nodiscard]] Dataset with_words(const std::optional<TextRules>& rules) const;

    /// The given rows, in that order. Throws InputError if one is past the end.
    [[nodiscard]] Dataset subset(std::vector<std::uint32_t> rows) const;

    /// Which of the table's origins a row is from.
    [[nodiscard]] std::size_t origin_of(std::uint32_t row) const noexcept;
    /// A row's line in a text file, or its place from 1 in an array.
    [[nodiscard]] std::uint32_t line_of(std::uint32_t row) const noexcept;
    /// The file of the first row, for messages.
    [[nodiscard]] std::string file() const;
    /// An error that names the file and line of `row`.
    [[nodiscard]] InputError error_at(std::uint32_t row, std::string cause, std::string fix) const;

private:
    std::shared_ptr<const Table> table_;
    std::shared_ptr<const std::vector<std::uint32_t>> rows_;  // Null for all of them.
    std::shared_ptr<const Words> words_;
    std::uint32_t feature_count_ = 0;
};

/// The rows of all `parts`, with their columns in the order of the first.
[[nodiscard]] Dataset concatenate(std::span<const Dataset> parts);

}  // namespace fedling
