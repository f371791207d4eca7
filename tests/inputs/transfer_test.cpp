// Jobs that start from a trained model.

#include <gmock/gmock.h>

#include <fedling/job/base.hpp>
#include <fedling/lab/simulate.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/runtime/features.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/relay.hpp>

#include "data/rows.hpp"
#include "federation/crew.hpp"
#include "helpers/program.hpp"
#include "helpers/refusal.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr std::size_t frozen_count = 3 * 200 + 201 * 8;

std::vector<float> backbone_of(const Model& model) {
    return {model.parameters().begin(), model.parameters().begin() + frozen_count};
}

class Transfer : public ::testing::Test {
protected:
    static Model pretrained() {
        Job job = small_job();
        job.model.layers.insert(job.model.layers.begin(),
                                {dense(200, Activation::relu), dropout(0.1F)});
        return train(job, blobs(9), {.threads = 1}).model;
    }

    Transfer() { base_.save(folder_ / "model.safetensors"); }

    Job job_with(const std::vector<std::string>& changes = {}) const {
        return parse_job(R"({"base": {"file": ".", "drop": 1},
            "model": {"layers": [{"type": "dropout", "rate": 0.1},
                                 {"type": "dense", "units": 2, "activation": "softmax"}]},
            "training": {"learning_rate": 0.1, "batch_size": 4, "weight_decay": 0.01},
            "federation": {"workers": 2, "rounds": 3}})",
                         folder_ / "job.json", changes);
    }

    TempDir folder_;
    Model base_ = pretrained();
    std::vector<Dataset> shards_{blobs(1, {0, 2}), blobs(2, {2, 0})};
};

TEST_F(Transfer, KeepsTheBasesLayersAndItsScaling) {
    const Job job = job_with({"data.standardize=true"});
    const Model model = train(job, shards_[0], {.threads = 1}).model;
    EXPECT_EQ(backbone_of(model), backbone_of(base_));
    EXPECT_EQ(model.schema().feature_scalings, base_.schema().feature_scalings);
    EXPECT_THAT(model.schema().classes, ElementsAre("0", "2"));
    EXPECT_EQ(model.evaluate(shards_[1]).accuracy, 1);
    EXPECT_EQ(parse_job(to_json(job), "job.json").model, job.model);

    const std::vector<float> thawed =
        backbone_of(train(job_with({"base.freeze=1"}), shards_[0], {.threads = 1}).model);
    EXPECT_EQ(thawed[599], base_.parameters()[599]);
    EXPECT_NE(thawed, backbone_of(base_));

    const Job same = parse_job(R"({"base": "model.safetensors"})", folder_ / "job.json");
    EXPECT_EQ(same.model, base_.contents().model);
    EXPECT_EQ(train(same, shards_[0], {.threads = 1}).model.schema(), base_.schema());
}

TEST_F(Transfer, MistakesAreNamed) {
    const std::pair<const char*, const char*> cases[]{
        {"base.drop=4", "base.drop: leaves nothing"},
        {"base.freeze=4", "base.freeze: is more than the 3 layers"},
        {"model.input=[3]", "model.input: differs from the base's"},
        {"base.file=absent", "absent: cannot be read"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { return job_with({one.first}); }), HasSubstr(one.second));
    }
    EXPECT_THAT(refusal([&] {
                    return train(job_with(), shards_[0], {.out = folder_ / ".", .overwrite = true});
                }),
                HasSubstr("holds the model that the job starts from"));
}

TEST_F(Transfer, FrozenWeightsCrossOnceAndNeverDriftWithAnyCodecOrStrategy) {
    for (const std::string codec : {"float32", "float16", "int8", "compact"}) {
        for (const std::string strategy : {"fedavg", "replace", "fedprox", "fedavgm", "fedadam",
                                           "median", "trimmed_mean", "norm_clipping"}) {
            SCOPED_TRACE(::testing::Message() << codec << ' ' << strategy);
            const Job job =
                job_with({"federation.codec=" + codec, "federation.strategy=" + strategy});
            RoundReport last;
            const Model model =
                simulate(job, shards_, {},
                         {.threads = 2, .on_round = [&](const auto& report) { last = report; }})
                    .model;
            EXPECT_EQ(backbone_of(model), backbone_of(base_));
            std::vector<float> start(model.parameters().size());
            starting_parameters(job, start);
            EXPECT_NE(model.parameters().back(), start.back());
            constexpr std::size_t frozen_bytes = frozen_count * sizeof(float);
            EXPECT_GT(last.bytes_down, 2 * frozen_bytes);
            EXPECT_LT(last.bytes_down, 3 * frozen_bytes);
            EXPECT_LT(last.bytes_up, frozen_bytes / 4);
        }
    }
}

TEST_F(Transfer, WorkersMatchTheSimulationThroughARelayAndWithNoRoomForFeatures) {
    const Job job = job_with();
    const Model simulated = simulate(job, shards_, {}).model;
    {
        Leader leader(job, tcp(), {.listen = {any_port}, .threads = 1});
        Crew crew;
        for (const Dataset& shard : shards_) crew.add(leader, shard);
        EXPECT_EQ(leader.run().model.contents(), simulated.contents());
    }
    const auto plan = plan_training(job.model.architecture(), job.training.settings());
    Leader leader(job_with({"federation.workers=1"}), tcp(), {.listen = {any_port}, .threads = 1});
    Relay relay(
        tcp(),
        {.above = {.connect = leader.listening()}, .below = {.listen = {any_port}}, .workers = 2});
    [[maybe_unused]] const auto relaying =
        std::async(std::launch::async, [&] { return relay.run(); });
    const std::unique_ptr<Relay, void (*)(Relay*)> stopper(&relay, [](Relay* one) { one->stop(); });
    Crew crew;
    auto& cramped = crew.add(
        relay, shards_[0], {.memory_bytes = plan->parameters * sizeof(float) + plan->arena_bytes});
    crew.add(relay, shards_[1]);
    const Model model = leader.run().model;
    EXPECT_EQ(cramped.get().contents(), model.contents());
    EXPECT_THAT(model.contents().parameters,
                Pointwise(FloatNear(1e-5F), simulated.contents().parameters));
}

TEST_F(Transfer, TheHeadAloneGivesTheModelsOutputsFromSavedFeatures) {
    const std::string data = folder_.write("rows.csv", "a,b,side\n101,0.2,-1\n123,0.3,far\n");
    const Dataset rows = base_.read({data});
    ModelFile head{
        .model = {{8}, {base_.contents().model.layers.back()}},
        .schema = {.classes = base_.schema().classes},
        .parameters = {base_.parameters().begin() + frozen_count, base_.parameters().end()}};
    for (const std::string name : {"f.csv", "f.npy", "f.h"}) {
        const std::vector<std::string> command{"features", folder_ / ".", "--data",
                                               data,       "--out",       folder_ / name};
        ASSERT_EQ(run_program(command).status, 0);
        EXPECT_THAT(run_program(command).errors, HasSubstr("already exists"));
    }
    for (const DataFile& file :
         {DataFile{folder_ / "f.csv"}, {folder_ / "f.npy", folder_ / "f.labels.csv"}}) {
        const Dataset features = read_dataset(file);
        EXPECT_EQ(rows_of(features), rows_of(extract_features(base_, rows)));
        EXPECT_EQ(features.label(0), "-1");
        EXPECT_THAT(Model(head).predict(features).values,
                    Pointwise(FloatNear(1e-6F), base_.predict(rows).values));
    }
    EXPECT_THAT(folder_.read("f.h"), HasSubstr("2 rows of 8 features"));
    EXPECT_EQ(extract_features(base_, rows, 2).feature_count(), 200);
}

TEST_F(Transfer, TheProgramCountsOnlyTheParametersThatItTrains) {
    folder_.write("rows.csv", "a,b,side\n101,0.2,near\n123,0.3,far\n");
    const std::string job = folder_.write("head.json", R"({
        "base": {"file": "model.safetensors", "drop": 1},
        "model": {"layers": [{"type": "dense", "units": 2, "activation": "softmax"}]},
        "data": {"train": "rows.csv"}})");
    EXPECT_THAT(run_program({"train", job, "--out", folder_ / "run"}).output,
                HasSubstr("trained 18 of " + std::to_string(frozen_count + 18) + " parameters"));
}

TEST(Features, OfABackboneWithNoHeadKeepTheRowsLabelsOrTargets) {
    const TempDir folder;
    Model({.model = {{2}, {dense(2), dense(2, Activation::relu)}},
           .loss = Loss::mean_squared_error,
           .parameters = {1, 0, 0, 2, 0, 0, 1, 0, 0, 1, 0, 0}})
        .save(folder / "model.safetensors");
    const auto features = [&](const std::string& rows, std::vector<std::string> words) {
        words.insert(words.begin(), {"features", folder / ".", "--out", folder / "f.csv",
                                     "--overwrite", "--data", folder.write("rows.csv", rows)});
        const Outcome outcome = run_program(words);
        return outcome.status == 0 ? folder.read("f.csv") : outcome.errors;
    };
    EXPECT_EQ(features("a,b,pet\n1,2,cat\n", {}), "feature_1,feature_2,pet\n1,4,cat\n");
    EXPECT_THAT(features("a,b,pet\n1,2,cat\n", {"--task", "regression"}),
                HasSubstr("not a number"));
    EXPECT_EQ(features("a,b,kg\n1,2,3.5\n", {"--task", "regression"}),
              "feature_1,feature_2,kg\n1,4,3.5\n");
}

}  // namespace
}  // namespace fedling::test
