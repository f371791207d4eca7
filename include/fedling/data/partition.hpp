#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>

namespace fedling {

enum class PartitionType : std::uint8_t {
    iid,        ///< Equal shares of the shuffled rows.
    shards,     ///< The rows are sorted by label and cut up, so a worker sees few classes.
    dirichlet,  ///< Each class is shared out in proportions drawn from a Dirichlet distribution.
    files,      ///< A file for each worker.
    column,     ///< The values of a column are dealt out in order, each with all its rows.
};

/// Beyond this, a Dirichlet partition is as even as it can be.
inline constexpr float largest_alpha = 1e6F;

/// How one data set is shared among workers.
struct Partition {
    PartitionType type = PartitionType::iid;
    std::uint32_t per_worker = 2;  ///< For `shards`.
    float alpha = 0.5F;            ///< For `dirichlet`: the smaller, the more uneven.
    std::string name;              ///< For `column`.

    bool operator==(const Partition&) const = default;
};

/// Gives each row to exactly one worker, and each worker at least one row, or throws InputError.
[[nodiscard]] std::vector<Dataset> partition(const Dataset& data, const Partition& how,
                                             std::uint32_t workers, std::uint64_t seed);

struct Split {
    Dataset train;
    Dataset test;  ///< These two may be empty.
    Dataset validation;
};

/// The notes of all parts, each once.
[[nodiscard]] std::vector<std::string> notes_of(const Split& data);

/// `Dataset::with_words` for all parts.
[[nodiscard]] Split with_words(const Split& data, const std::optional<TextRules>& rules);

/// Tests on the last `fraction` of the rows of each file.
[[nodiscard]] Split split_last(const Dataset& data, double fraction);

/// Tests on a seeded sample of `fraction` of the rows, but leaves at least one to train on.
[[nodiscard]] Split split_random(const Dataset& data, double fraction, std::uint64_t seed);

/// Tests on `fraction` of each file's rows, and of each class in it. The rows look random, but are
/// always the same ones. Every class keeps a row to train on.
[[nodiscard]] Split split_stratified(const Dataset& data, double fraction);

/// Tests on the rows in which `column`, one of `ReadRules::groups`, has one of `values`.
[[nodiscard]] Split split_by_column(const Dataset& data, const std::string& column,
                                    const std::vector<std::string>& values,
                                    const char* key = "data.test");

}  // namespace fedling
