#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fedling/data/partition.hpp>
#include <fedling/job/job.hpp>

/// The rows that a job gives to one machine, to a simulation, to a leader and to a worker.
/// Everything here throws InputError.
namespace fedling {

/// Reads all of a job's files.
[[nodiscard]] Split load_data(const Job& job);

/// Takes `data` in place of the job's training files. The test and validation sets are still the
/// job's.
[[nodiscard]] Split load_data(const Job& job, const Dataset& data);

/// Reads only the test and validation sets, for a leader. Each is empty if the job has none, or if
/// it is a slice of training files that are not all on this machine.
[[nodiscard]] Split load_scoring_sets(const Job& job);
[[nodiscard]] Dataset load_test_set(const Job& job);

/// Shares the training rows among `job.federation.workers`.
[[nodiscard]] std::vector<Dataset> partition(const Job& job, const Dataset& train);

/// One of `count` partitions, numbered from 0.
struct Shard {
    std::uint32_t index = 0;
    std::uint32_t count = 1;
};

/// Reads "I/N".
[[nodiscard]] Shard parse_shard(std::string_view text);

/// What a worker must know to read its own file as the job would: the rules, the slices, the
/// partition and the seed. It names no file.
[[nodiscard]] std::string data_recipe(const Job& job);

/// How a recipe, which may come from anywhere, reads a file.
[[nodiscard]] ReadRules recipe_rules(std::string_view recipe);

/// The keys of `JobFederation` that a relay needs for its own rounds, and a worker does not.
struct RelayRules {
    StrategyType strategy = JobFederation{}.strategy;
    Weighting weighting = JobFederation{}.weighting;
    float quorum = JobFederation{}.quorum;
    double round_deadline = JobFederation{}.round_deadline;
    float trim = JobFederation{}.trim;
    float clip_norm = JobFederation{}.clip_norm;
};

[[nodiscard]] RelayRules relay_rules(std::string_view recipe);

/// Rows that a worker has apart from its training data, to score the model on. May be empty.
using HeldOutRows = std::variant<Dataset, DataFile>;

/// A worker's rows. It trains on its file without the job's slices and, given a shard, on only the
/// rows that `partition` gives that worker. It holds out the first that there is of `held_out`,
/// `federation.held_out` of those rows, and the test slice of a file that is all its own.
/// The recipe may come from anywhere. Overrides such as "data.decimal=," say how this worker's
/// files differ.
[[nodiscard]] Split load_worker_data(std::string_view recipe, const DataFile& source,
                                     std::optional<Shard> shard = {},
                                     const std::vector<std::string>& overrides = {},
                                     const HeldOutRows& held_out = {});

/// The same for rows that are already in memory.
[[nodiscard]] Split select_worker_data(std::string_view recipe, const Dataset& data,
                                       std::optional<Shard> shard = {},
                                       const HeldOutRows& held_out = {});

/// The same for each of `job.federation.workers`, from the result of `load_data`.
[[nodiscard]] std::vector<Split> share_among_workers(const Job& job, const Split& data);

}  // namespace fedling
