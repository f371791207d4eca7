#include <fedling/job/job_data.hpp>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "job/fields.hpp"

namespace fedling {
namespace {

constexpr std::size_t largest_recipe_bytes = std::size_t{4} << 20;

Split cut_slice(const JobTest& slice, const char* key, const Dataset& data) {
    if (!slice.column.empty()) return split_by_column(data, slice.column, slice.values, key);
    if (slice.last_fraction != 0) return split_last(data, slice.last_fraction);
    if (slice.random_fraction != 0) return split_stratified(data, slice.random_fraction);
    return {data, {}};
}

Split cut_slices(const Recipe& recipe, const Dataset& data) {
    if (recipe.task == Task::regression) check_targets(data, recipe.loss);
    const Split tested = cut_slice(recipe.test, "data.test", data);
    const Split validated = cut_slice(recipe.validation, "data.validation", tested.train);
    return {validated.train, tested.test, validated.test};
}

void require_training_rows(const Split& split, const Dataset& all) {
    if (!split.train.empty()) return;
    const std::string set = split.validation.empty() ? "test" : "validation";
    throw InputError({all.file(), "", "has no rows left to train on outside the " + set + " set",
                      "choose fewer rows in data." + set});
}

/// Cuts out a job's own slices, which unlike a worker's must not be empty.
Split cut_slices(const Job& job, const Dataset& data) {
    Split split = cut_slices(recipe_of(job), data);
    const auto require_rows = [&](const JobTest& slice, const Dataset& rows, const char* key) {
        if (!slice.is_slice() || !rows.empty()) return;
        throw InputError({data.file(), "",
                          fmt::format("has none of the rows that {} asks for", key),
                          slice.column.empty() ? "raise its fraction" : "check its values"});
    };
    require_rows(job.data.test, split.test, "data.test");
    require_rows(job.data.validation, split.validation, "data.validation");
    return split;
}

Dataset read_training_files(const Job& job) {
    if (job.data.train.empty()) {
        throw InputError({job.source, "data.train", "is missing",
                          R"(name the training data, as in "train": {"file": "data.csv"})"});
    }
    std::vector<Dataset> parts;
    parts.reserve(job.data.train.size());
    for (const DataFile& source : job.data.train) {
        parts.push_back(read_dataset(source, read_rules(job)));
    }
    return concatenate(parts);
}

/// Adds the sets that have files of their own.
Split with_scoring_files(const Job& job, Split split) {
    ReadRules rules = read_rules(job);
    const JobTest& validation = job.data.validation;
    if (!validation.file.empty()) {
        for (const DataFile& source : job.data.train) {
            std::error_code ignored;
            if (!std::filesystem::equivalent(source.file, validation.file, ignored)) continue;
            throw InputError(
                {job.source, "data.validation",
                 "is a training file, so it would give the training rows again",
                 R"(give its rows a file of their own, or use {"random_fraction": 0.2})"});
        }
        split.validation = read_dataset({validation.file, validation.labels}, rules);
    }
    rules.purpose = Purpose::testing;
    const JobTest& test = job.data.test;
    if (!test.file.empty()) split.test = read_dataset({test.file, test.labels}, rules);
    return split;
}

Recipe parse_recipe(std::string_view text) {
    const std::string name = "the leader's data recipe";
    if (text.size() > largest_recipe_bytes) {
        throw InputError({name, "", fmt::format("is larger than {} bytes", largest_recipe_bytes),
                          "shorten the lists under the job's \"data\""});
    }
    Recipe recipe;
    read_json(JsonValue::parse(text, name), recipe);
    validate(recipe.data.csv, name);
    return recipe;
}

/// A worker's training rows, and the test slice if the whole of `data` is that worker's.
Split select_rows(Recipe recipe, const Dataset& data, std::optional<Shard> shard) {
    // A device's own file may lack the column that tells apart the devices in a pooled one.
    const auto& groups = data.table().groups;
    for (std::string* column : {&recipe.test.column, &recipe.validation.column}) {
        if (!shard && std::ranges::count(groups, *column, &Categories::column) == 0)
            column->clear();
    }
    Split split = cut_slices(recipe, data);
    require_training_rows(split, data);
    if (!shard || recipe.partition.type == PartitionType::files) return split;
    if (shard->index >= shard->count) {
        throw InputError(
            {.cause = fmt::format("there is no shard {} of {}", shard->index, shard->count),
             .fix = "number the shards from 0"});
    }
    return {partition(split.train, recipe.partition, shard->count, recipe.seed)[shard->index], {}};
}

Dataset read_held_out(const HeldOutRows& rows, ReadRules rules) {
    const auto* const file = std::get_if<DataFile>(&rows);
    if (file == nullptr) return std::get<Dataset>(rows);
    rules.purpose = Purpose::testing;
    return read_dataset(*file, rules);
}

Split hold_out(const Recipe& recipe, const Split& rows, const Dataset& own) {
    if (own.empty()) {
        return recipe.held_out == 0 ? rows : split_random(rows.train, recipe.held_out, recipe.seed);
    }
    if (recipe.task == Task::regression) check_targets(own, recipe.loss);
    return {rows.train, own};
}

}  // namespace

Split load_data(const Job& job) {
    validate(job);
    return load_data(job, read_training_files(job));
}

Split load_data(const Job& job, const Dataset& data) {
    validate(job);
    check_shape(data, job.model.input);
    Split split = cut_slices(job, data.with_words(read_rules(job).text));
    require_training_rows(split, data);
    return with_scoring_files(job, split);
}

Split load_scoring_sets(const Job& job) {
    validate(job);
    const auto is_here = [](const DataFile& source) {
        std::error_code ignored;
        return std::filesystem::exists(source.file, ignored) &&
               (source.labels.empty() || std::filesystem::exists(source.labels, ignored));
    };
    const auto& files = job.data.train;
    Split split;
    if ((job.data.test.is_slice() || job.data.validation.is_slice()) && !files.empty() &&
        std::ranges::all_of(files, is_here)) {
        split = cut_slices(job, read_training_files(job));
    }
    return with_scoring_files(job, {{}, split.test, split.validation});
}

Dataset load_test_set(const Job& job) {
    return load_scoring_sets(job).test;
}

std::vector<Dataset> partition(const Job& job, const Dataset& train) {
    return partition(train, job.federation.partition, job.federation.workers, job.seed);
}

Shard parse_shard(std::string_view text) {
    const std::size_t slash = text.find('/');
    const auto index = parse_count(text.substr(0, slash));
    const auto count =
        parse_count(text.substr(slash + 1));  // With no slash, the same as the index.
    if (index && count && *index < *count && *count <= limits::workers) return {*index, *count};
    throw InputError({"", "--shard", in_quotes(text) + " is not a shard",
                      "write I/N with I from 0 to N-1, as in 0/3, 1/3 and 2/3"});
}

std::string data_recipe(const Job& job) {
    return record_of(recipe_of(job)).json();
}

ReadRules recipe_rules(std::string_view recipe) {
    return read_rules(parse_recipe(recipe));
}

RelayRules relay_rules(std::string_view recipe) {
    return parse_recipe(recipe).relay;
}

Split load_worker_data(std::string_view recipe, const DataFile& source, std::optional<Shard> shard,
                       const std::vector<std::string>& overrides, const HeldOutRows& held_out) {
    const Recipe parsed = parse_recipe(recipe);
    const ReadRules rules = with_overrides(read_rules(parsed), overrides);
    const Split rows = select_rows(parsed, read_dataset(source, rules), shard);
    return hold_out(parsed, rows, read_held_out(held_out, rules));
}

Split select_worker_data(std::string_view recipe, const Dataset& data, std::optional<Shard> shard,
                         const HeldOutRows& held_out) {
    const Recipe parsed = parse_recipe(recipe);
    const ReadRules rules = read_rules(parsed);
    const Split rows = select_rows(parsed, data.with_words(rules.text), shard);
    return hold_out(parsed, rows, read_held_out(held_out, rules).with_words(rules.text));
}

std::vector<Split> share_among_workers(const Job& job, const Split& data) {
    const Recipe recipe = recipe_of(job);
    std::vector<std::vector<std::uint32_t>> slices(data.train.table().origins.size() + 1);
    if (job.data.test.is_slice() && recipe.partition.type == PartitionType::files) {
        for (std::uint32_t row = 0; row < data.test.size(); ++row) {
            slices[data.test.origin_of(row)].push_back(row);
        }
    }
    std::vector<Split> shares;
    for (const Dataset& part : partition(job, data.train)) {
        shares.push_back(hold_out(recipe, {part, data.test.subset(slices[part.origin_of(0)])}, {}));
    }
    return shares;
}

}  // namespace fedling
