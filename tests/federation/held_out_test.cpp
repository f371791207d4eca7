#include <numbers>

#include <gmock/gmock.h>

#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/leader.hpp>

#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"
#include "runtime/held_out.hpp"

namespace fedling::test {
namespace {

using ::testing::HasSubstr;

void expect_same(const Evaluation& found, const Evaluation& expected) {
    EXPECT_EQ(found.examples, expected.examples);
    EXPECT_NEAR(found.loss, expected.loss, 1e-5 * expected.loss);
    EXPECT_EQ(found.accuracy, expected.accuracy);
    EXPECT_NEAR(found.rmse.value_or(-1), expected.rmse.value_or(-1), 1e-4);
}

TEST(HeldOut, RowsAreKeptOutOfTrainingAndScoredAlikeInASimulation) {
    Job job = small_job(2, 3);
    job.federation.held_out = 0.25;
    const std::vector<Dataset> shards{blobs(1), blobs(2, {1, 2})};
    const Split first = split_random(shards[0], 0.25, job.seed);
    const Split second = split_random(shards[1], 0.25, job.seed);
    const TempDir directory;
    std::vector<RoundReport> rounds;
    Leader leader(job, tcp(),
                  {.listen = {any_port},
                   .out = directory / "r",
                   .on_round = [&](const RoundReport& report) { rounds.push_back(report); }});
    Crew crew;
    auto& finished = crew.add(leader, shards[0]);
    crew.add(leader, shards[1]);
    const TrainResult result = leader.run();
    finished.get();

    const auto after = [&](std::uint32_t count) {
        return simulate(small_job(2, count), {first.train, second.train}, {}).model;
    };
    EXPECT_EQ(result.model.contents(), after(3).contents());
    const HeldOutScores& scores = result.held_out.value();
    ASSERT_EQ(scores.workers.size(), 2U);
    expect_same(scores.workers[1].score, result.model.evaluate(second.test));
    expect_same(crew[0].final_score().value(), result.model.evaluate(first.test));
    expect_same(result.test.value(),
                result.model.evaluate(concatenate(std::array{first.test, second.test})));
    expect_same(rounds.at(2).held_out.value().workers.at(0).score, after(2).evaluate(first.test));
    EXPECT_EQ(simulate(job, shards, {}).held_out.value().record().json(), scores.record().json());
    for (const char* file : {"r/metrics.jsonl", "r/summary.json"}) {
        EXPECT_THAT(directory.read(file),
                    HasSubstr(R"("held_out_workers": [{"worker": "worker-0", "examples": 8,)"));
    }
}

TEST(HeldOut, ComesFromAFileOrTheTestSliceOrNowhere) {
    const TempDir directory;
    const auto file = directory.write("own.csv", "x,y,label\n110,1,1\n100,0,0\n");
    Job job = small_job(3);
    job.data.test.last_fraction = 0.2;
    Leader leader(job, tcp(), {.listen = {any_port}});
    Crew crew;
    crew.add(leader, blobs(1), {.held_out = DataFile{file}});
    crew.add(leader, blobs(2));
    crew.add(leader, blobs(3), {.shard = Shard{0, 2}});
    const TrainResult result = leader.run();
    ASSERT_EQ(result.held_out.value().workers.size(), 2U);
    expect_same(result.held_out->workers[0].score,
                result.model.evaluate(result.model.read({file})));
    expect_same(result.held_out->workers[1].score,
                result.model.evaluate(split_last(blobs(2), 0.2).test));
    EXPECT_THAT(refusal([&] { crew.add(leader, blobs(1), {.held_out = DataFile{"none.csv"}}); }),
                HasSubstr("does not exist"));
}

TEST(HeldOut, GivesTheErrorOfARegressionInItsUnitsForEachFile) {
    const TempDir directory;
    Job job = small_job(2);
    job.model = {.input = {1}, .layers = {dense(1)}};
    job.training.loss = Loss::mean_squared_error;
    job.data.train = {{directory.write("a.csv", "x,y\n0,100\n1,110\n2,125\n3,130\n")},
                      {directory.write("b.csv", "x,y\n4,140\n5,160\n")}};
    job.data.test.last_fraction = 0.5;
    job.federation.partition.type = PartitionType::files;
    const TrainResult result = simulate(job);
    expect_same(result.held_out.value().all, result.test.value());
    EXPECT_EQ(result.held_out->workers.at(1).score.examples, 1U);
}

TEST(HeldOut, AreScoredInTheLeastMemoryThatTrains) {
    Random random(1);
    const std::vector<float> features(64, 0.5F);
    const std::array<std::uint32_t, 1> labels{1};
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<Layer> layers;
        if (trial % 2 == 0) layers.push_back(conv2d(1 + random.below(20), 3, Activation::relu));
        if (trial % 3 == 0) layers.push_back(max_pool2d(2));
        layers.push_back(flatten());
        if (trial % 5 != 0) layers.push_back(dense(1 + random.below(70), Activation::tanh));
        layers.push_back(dense(2, Activation::softmax));
        const Architecture architecture{{8, 8, 1}, layers};
        const TrainingSettings settings{.batch_size = 1 + random.below(40)};
        const auto least = plan_training(architecture, settings, {.budget_bytes = 0}).fault().found;
        const Plan plan = *plan_training(architecture, settings, {.budget_bytes = least});
        std::vector<std::byte> arena(plan.arena_bytes);
        const Evaluation score =
            score_held_out(plan, std::vector<float>(plan.parameters), arena,
                           ArraySource(features, labels), {.classes = {"a", "b"}}, nullptr);
        ASSERT_NEAR(score.loss, std::numbers::ln2, 1e-5) << trial;
    }
}

TEST(HeldOut, MayHaveTheOnlyRowsOfAClassAndLeavesARowToTrainOn) {
    Job job = small_job(1);
    Leader leader(job, tcp(), {.listen = {any_port}});
    Crew crew;
    crew.add(leader, blobs(1, {0, 1}), {.held_out = blobs(2, {2})});
    EXPECT_EQ(leader.run().model.schema().classes.size(), 3U);
    EXPECT_EQ(split_random(blobs(1), 0.999, 1).train.size(), 1U);
    job.federation.held_out = 1;
    EXPECT_THAT(refusal([&] { return validate(job); }), HasSubstr("federation.held_out"));
}

}  // namespace
}  // namespace fedling::test
