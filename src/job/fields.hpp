#pragma once

#include <cstdint>

#include <fedling/job/job_data.hpp>
#include <fedling/support/record.hpp>

#include "support/json.hpp"

/// Jobs and their parts to and from JSON. Reading checks keys and types, and throws InputError;
/// `validate` judges the values.
namespace fedling {

inline constexpr std::size_t largest_job_bytes = std::size_t{4} << 20;

/// What `data_recipe` sends.
struct Recipe {
    std::uint64_t seed = 0;
    Task task = Task::classification;
    Loss loss = Loss::cross_entropy;
    std::uint32_t inputs = 0;
    ReadRules data;
    JobTest test;
    JobTest validation;
    Partition partition;
    double held_out = 0;
    RelayRules relay;
    std::optional<Shape> input;
};

[[nodiscard]] Recipe recipe_of(const Job& job);
/// The job's `data.text`, if it has one, with the size of its vocabulary settled.
[[nodiscard]] std::optional<TextRules> text_rules(const Job& job);
/// The recipe's `data`, completed from its other members.
[[nodiscard]] ReadRules read_rules(const Recipe& recipe);

void read_json(const JsonValue& value, Job& job);
void read_json(const JsonValue& value, JobModel& model);
void read_json(const JsonValue& value, Recipe& recipe);
void read_json(const JsonValue& value, Loss& loss);
void read_json(const JsonValue& value, std::vector<CategoryColumn>& categories);
/// Only the members that a job's "data" sets: the columns, `missing` and `csv`.
void read_json(const JsonValue& value, ReadRules& rules);

[[nodiscard]] Record record_of(const Job& job);
[[nodiscard]] Record record_of(const JobModel& model);
[[nodiscard]] Record record_of(const Recipe& recipe);
[[nodiscard]] Record record_of(const ReadRules& rules);

/// Throws InputError unless `version` is one that this release reads.
void check_version(std::uint64_t version, std::uint64_t newest, const std::string& file);

}  // namespace fedling
