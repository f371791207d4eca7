#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include <fedling/data/arrays.hpp>
#include <fedling/data/partition.hpp>
#include <fedling/data/schema.hpp>

#include "data/rows.hpp"
#include "helpers/refusal.hpp"

namespace fedling {
namespace {

using test::refusal;
using test::rows_of;
using testing::ElementsAre;
using testing::HasSubstr;

Dataset parse_file(const std::string& name, const std::string& text, ReadRules rules = {}) {
    if (rules.target.empty()) rules.target = {"y"};
    return parse_dataset({name, text}, std::nullopt, rules);
}

/// The features of a sample, then its targets or its label.
std::vector<float> sample_of(const SampleSource& source, std::uint32_t row) {
    std::vector<float> scratch(64);
    const Sample sample = source.read(row, scratch);
    std::vector<float> values(sample.features.begin(), sample.features.end());
    values.insert(values.end(), sample.targets.begin(), sample.targets.end());
    if (sample.targets.empty()) values.push_back(static_cast<float>(sample.label));
    return values;
}

TEST(Schema, AppliesToAFileWithOtherColumnOrderAndClasses) {
    const Dataset first = parse_file("1.csv", "a,b,y\n1,7,10\n3,7,cat\n1,7,2\n3,7,2\n");
    const Schema schema =
        make_schema(summarize(first, true), {.outputs = 3, .standardize_features = true});
    EXPECT_THAT(schema.classes, ElementsAre("2", "10", "cat"));
    const DatasetSource source(parse_file("2.csv", "Y;B;A\n10,0;9;5\n"), schema, 2, 3);
    EXPECT_THAT(sample_of(source, 0), ElementsAre(3, 2, 1));
}

TEST(Schema, StandardisesTargetsAndFillsGapsWithTheTrainingMean) {
    const ReadRules rules{.task = Task::regression, .missing = Missing::mean};
    const Dataset data = parse_file("1.csv", "a,y\n1,10\n?,30\n5,10\n3,30\n", rules);
    const Schema schema = make_schema(summarize(data, true), {.task = Task::regression,
                                                              .outputs = 1,
                                                              .standardize_targets = true,
                                                              .fill_missing = true});
    EXPECT_THAT(sample_of(DatasetSource(data, schema, 1, 1), 1), ElementsAre(3, 1));
}

TEST(Schema, AnEmptyColumnHasNoMeanToFillItWith) {
    const Dataset data = parse_file("1.csv", "a,b,y\n1,,0\n2,?,1\n", {.missing = Missing::mean});
    EXPECT_THAT(refusal([&] {
                    return make_schema(summarize(data, true), {.outputs = 2, .fill_missing = true});
                }),
                HasSubstr(R"(feature "b" has no value)"));
}

TEST(Schema, ScalesImagesOfAnyLength) {
    std::vector<std::uint8_t> pixels(37);
    std::iota(pixels.begin(), pixels.end(), 200);
    const Dataset data({.rows = 1, .shape = {37}, .features = pixels});
    const std::vector<float> values =
        sample_of(DatasetSource(data, {.feature_scalings = {{.factor = 0.5F}}}, 37, 0), 0);
    for (std::size_t index = 0; index < pixels.size(); ++index)
        EXPECT_EQ(values[index] * 2, pixels[index]);
}

TEST(Schema, RefusesDataThatDoesNotFit) {
    const Schema schema{.columns = {"a"}, .classes = {"0", "1"}};
    const Dataset both = concatenate(
        std::vector{parse_file("1.csv", "a,y\n1,0\n"), parse_file("2.csv", "y,a\n1,2\n\n7,3\n")});
    EXPECT_EQ(rows_of(both), "1 = 0; 2 = 1; 3 = 7; ");
    EXPECT_THAT(refusal([&] { return DatasetSource(both, schema, 1, 2); }),
                HasSubstr(R"(2.csv: line 4: the label "7" is not one of the classes "0", "1")"));
    EXPECT_EQ(refusal([&] { return DatasetSource(both.subset({1, 0}), schema, 1, 2); }),
              "accepted");
    EXPECT_THAT(
        refusal([&] { return DatasetSource(parse_file("3.csv", "b,y\n1,0\n"), schema, 1, 2); }),
        HasSubstr(R"(3.csv: has no column "a")"));
    EXPECT_THAT(refusal([&] { return make_schema(summarize(both, false), {.outputs = 2}); }),
                HasSubstr("has 3 classes"));
    EXPECT_THAT(refusal([&] { return DatasetSource(make_dataset(1, {NAN}), {}, 1, 0); }),
                HasSubstr("row 1: feature 1 is nan"));

    const Dataset channels_first(
        {.rows = 1, .shape = {3, 2, 2}, .features = std::vector<float>(12)});
    EXPECT_THAT(refusal([&] { check_shape(channels_first, {2, 2, 3}); }),
                HasSubstr("channels come last"));
}

/// Each row's feature is its number, its label one of 10, and its "site" one of 12.
Dataset numbered_rows(int count) {
    std::string text = "n,site,y\n";
    for (int row = 0; row < count; ++row) {
        text += std::to_string(row) + ',' + std::to_string(row % 12) + ',' +
                std::to_string(row % 10) + '\n';
    }
    return parse_file("rows.csv", text, {.ignore = {"site"}, .groups = {"site"}});
}

std::vector<std::uint32_t> numbers_in(const Dataset& data) {
    std::vector<std::uint32_t> numbers(data.size());
    for (std::uint32_t row = 0; row < data.size(); ++row) numbers[row] = data.table_row(row);
    return numbers;
}

TEST(Partition, GivesEachRowToOneWorkerAndEachWorkerARow) {
    const Dataset data = numbered_rows(203);
    const std::vector<Partition> kinds{{},
                                       {.type = PartitionType::shards},
                                       {.type = PartitionType::dirichlet},
                                       {.type = PartitionType::dirichlet, .alpha = 1e-6F},
                                       {.type = PartitionType::column, .name = "site"}};
    for (const Partition& kind : kinds) {
        for (std::uint32_t workers = 1; workers <= 12; ++workers) {
            std::vector<std::uint32_t> all;
            for (const Dataset& part : partition(data, kind, workers, workers)) {
                EXPECT_FALSE(part.empty());
                EXPECT_EQ(&part.table(), &data.table());
                std::ranges::copy(numbers_in(part), std::back_inserter(all));
            }
            std::ranges::sort(all);
            ASSERT_EQ(all, numbers_in(data));
        }
    }
    EXPECT_THAT(refusal([&] { return partition(data, kinds.back(), 13, 1); }),
                HasSubstr("12 values"));
    EXPECT_THAT(refusal([&] { return partition(data, {}, 204, 1); }), HasSubstr("203 rows"));
}

TEST(Partition, ShardsGiveAWorkerFewClassesAndTheSeedDecidesWhich) {
    const Dataset data = numbered_rows(200);
    const auto parts = partition(data, {.type = PartitionType::shards}, 10, 1);
    for (const Dataset& part : parts) EXPECT_LE(summarize(part, false).classes.size(), 2);
    EXPECT_EQ(numbers_in(parts[0]),
              numbers_in(partition(data, {.type = PartitionType::shards}, 10, 1)[0]));
    EXPECT_NE(numbers_in(parts[0]),
              numbers_in(partition(data, {.type = PartitionType::shards}, 10, 2)[0]));
}

TEST(Partition, DirichletSharesHaveTheVarianceOfTheDistribution) {
    const Dataset data = make_dataset(400, std::vector<float>(400), std::vector<std::int64_t>(400));
    for (const float alpha : {0.2F, 3.0F}) {
        Moments shares;
        for (std::uint64_t seed = 0; seed < 1000; ++seed) {
            for (const Dataset& part :
                 partition(data, {.type = PartitionType::dirichlet, .alpha = alpha}, 4, seed)) {
                shares.add(part.size() / 400.0);
            }
        }
        const double variance = 0.25 * 0.75 / (4 * alpha + 1);
        EXPECT_NEAR(shares.m2 / 4000, variance, 0.08 * variance) << alpha;
    }
}

TEST(Partition, TestSlicesAreCutFromEachFile) {
    const Dataset data = concatenate(std::vector{numbered_rows(5), numbered_rows(10)});
    const Split last = split_last(data, 0.2);
    EXPECT_THAT(numbers_in(last.test), ElementsAre(4, 13, 14));
    EXPECT_THAT(numbers_in(partition(last.train, {.type = PartitionType::files}, 2, 1)[0]),
                ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(numbers_in(split_by_column(data, "site", {"1.0", "7"}).test),
                ElementsAre(1, 6, 12));
}

TEST(Schema, TheLastColumnOfAnotherFileCannotPassForTheTarget) {
    const Dataset first = parse_dataset({"first.csv", "a,y\n5,0\n6,1\n"}, {});
    const Schema schema = make_schema(summarize(first, false), {.outputs = 2});
    for (const char* text : {"a,y,guess\n5,0,1\n", "y,a\n0,1\n"}) {
        const Dataset other = parse_dataset({"other.csv", text}, {});
        EXPECT_THAT(refusal([&] { return DatasetSource(other, schema, Shape(1), 2); }),
                    HasSubstr(R"(set data.target to "y")"));
        EXPECT_THAT(refusal([&] { return concatenate(std::array{first, other}); }),
                    HasSubstr(R"(set data.target to "y")"));
    }
    const Dataset listed =
        parse_dataset({"other.csv", "a,y,guess\n5,0,1\n"}, {}, {.features = {"a"}});
    EXPECT_THAT(refusal([&] { return DatasetSource(listed, schema, Shape(1), 2); }),
                HasSubstr(R"(set data.target to "y")"));
    const Dataset renamed = parse_dataset({"other.csv", "a,class\n5,0\n"}, {});
    EXPECT_EQ(DatasetSource(renamed, schema, Shape(1), 2).size(), 1);
}

}  // namespace
}  // namespace fedling
