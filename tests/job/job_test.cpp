#include <gmock/gmock.h>

#include <fedling/formats/model_file.hpp>
#include <fedling/job/job_data.hpp>

#include "data/rows.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling {
namespace {

using test::refusal;
using test::rows_of;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* small_job = R"({
  "model": {"input": [1], "layers": [{"type": "dense", "units": 2, "activation": "softmax"}]},
  "data": {"train": "rows.csv", "target": "y"},
  "federation": {"partition": "shards"}
})";

Job parse(const std::vector<std::string>& overrides, const std::string& text = small_job) {
    return parse_job(text, "jobs/j.json", overrides);
}

TEST(Job, VersionOneSetsEveryMember) {
    const std::filesystem::path folder = FEDLING_SOURCE_DIR "/tests/job/fixtures";
    const Job expected{
        .seed = 18'446'744'073'709'551'615U,
        .model = {.input = {9, 7, 2},
                  .layers = {conv2d(4, {3, 2}, Activation::tanh,
                                    {.stride = 2,
                                     .padding = Padding::same,
                                     .bias = false,
                                     .initializer = Initializer::he_normal}),
                             max_pool2d(), average_pool2d({2, 1}, {.stride = 1}), flatten(),
                             dropout(0.25F), dense(1, Activation::sigmoid)}},
        .data = {.train = {{folder / "x.npy", folder / "y.npy"}, {folder / "more.csv"}},
                 .test = {.column = "site", .values = {"2", "north"}},
                 .target = {"3"},
                 .ignore = {"site"},
                 .classes = {"no", "yes"},
                 .standardize = true,
                 .divide_by = 255,
                 .missing = Missing::mean,
                 .csv = {.columns = {"a", "site"},
                         .header = false,
                         .delimiter = '\t',
                         .decimal = ',',
                         .skip_lines = 2,
                         .encoding = Encoding::latin1}},
        .training = {.loss = Loss::binary_cross_entropy,
                     .optimizer = Optimizer::adam,
                     .learning_rate = 0.02F,
                     .batch_size = 5,
                     .epochs = 1000,
                     .weight_decay = 0.5F,
                     .beta1 = 0.8F,
                     .beta2 = 0.7F,
                     .epsilon = 1e-5F},
        .federation = {
            .workers = 7,
            .rounds = 8,
            .local_epochs = 9,
            .fraction = 0.3F,
            .strategy = StrategyType::replace,
            .weighting = Weighting::equal,
            .quorum = 0.75F,
            .round_deadline = 1.5,
            .worker_timeout = 2,
            .abandon_after = 3,
            .partition = {
                .type = PartitionType::dirichlet, .per_worker = 4, .alpha = 0.1F, .name = "site"}}};
    const Job job = load_job(folder / "version1.json");
    EXPECT_EQ(job.seed, expected.seed);
    EXPECT_EQ(job.model, expected.model);
    EXPECT_EQ(job.data, expected.data);
    EXPECT_EQ(job.training, expected.training);
    EXPECT_EQ(job.federation, expected.federation);
    EXPECT_EQ(job.federation.settings().round_deadline, 1500);
    EXPECT_EQ(to_json(parse_job(to_json(job), "elsewhere/j.json")), to_json(expected));
}

TEST(Job, CanonicalTextIgnoresSpellingButNotMeaning) {
    EXPECT_EQ(to_json(parse({})),
              to_json(parse({"training.learning_rate=1e-2", "data.train=./jobs/rows.csv"})));
    EXPECT_NE(to_json(parse({})), to_json(parse({"training.learning_rate=0.02"})));
    EXPECT_EQ(JobFederation{}.settings(), FederationSettings{});
    EXPECT_EQ(JobTraining{}.settings(), TrainingSettings{});
}

TEST(Job, OverridesReachAnyKey) {
    const Job job = parse({"model.layers[0].units=3", "model.layers.0.bias=false",
                           "federation.partition.per_worker=5", "data.train.labels=y.csv",
                           "data.ignore=[\"a\", 2]", "data.delimiter=;", "data.target=null"});
    EXPECT_EQ(job.model.layers[0], dense(3, Activation::softmax, {.bias = false}));
    EXPECT_EQ(job.federation.partition,
              (Partition{.type = PartitionType::shards, .per_worker = 5}));
    // A path is relative to where it was written: the job file, or the command line.
    EXPECT_THAT(job.data.train, ElementsAre(DataFile{"jobs/rows.csv", "y.csv"}));
    EXPECT_THAT(job.data.ignore, ElementsAre("a", "2"));
    EXPECT_EQ(job.data.csv.delimiter, ';');
    EXPECT_TRUE(job.data.target.empty());
}

TEST(Job, NamesTheKeyAndTheFixOfEachMistake) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"training.epoch=3",
         "training.epoch: is not a known key here\n  fix: did you mean \"epochs\"?"},
        {R"(model.layers.0={"type": "dense", "unit": 2})", "did you mean \"units\"?"},
        {R"(model.layers.0={"type": "dense"})", "model.layers[0].units: is missing"},
        {"model.layers.0.activation=softmx", "did you mean \"softmax\"?"},
        {"model.layers.0.activation=relu",
         "j.json: model.layers[0].activation: cross_entropy needs"},
        {"model.layers.3.units=2", "not in a list of 1 item"},
        {"model.input=[2,2]", "put a flatten layer before it"},
        {"model.input=[1,1,1,1]", "1 to 3 sizes"},
        {"model.layers.0.units=4000000000", "the limit is"},
        {"training.epochs=-1", "is -1, but must be a whole number"},
        {"training.epochs=2.5", "must be a whole number"},
        {"training.epochs=0", "training.epochs: is 0"},
        {"training.learning_rate=0,01", "must be a number"},
        {"training.learning_rate=1e99", "below 3.4e38"},
        {"data.classes=[0,1,2]", "lists 3 classes"},
        {"data.classes=[1,1.0]", "lists \"1\" twice"},
        {"data.divide_by=0", "data.divide_by"},
        {"data.delimiter=\"1\"", "data.delimiter"},
        {"data.test.last_fraction=1", "data.test.last_fraction"},
        {"data.test.column=site", "together"},
        {"federation.fraction=0", "federation.fraction"},
        {"federation.partition=column", "names no column"},
        {"federation.worker_timeout=0", "federation.worker_timeout"},
        {"version=2", "install a newer Fedling"},
        {"seed", "is not KEY=VALUE"},
    };
    for (const auto& each : cases) {
        EXPECT_THAT(refusal([&] { return parse({each.first}); }), HasSubstr(each.second))
            << each.first;
    }
}

TEST(Job, RefusesTextThatIsNotAJob) {
    const std::vector<std::pair<std::string, const char*>> cases{
        {"", "line 1, column 1"},
        {"[]", "must be an object"},
        {"{\n \"seed\": 1,\n}", "line 3, column 1"},
        {R"({"seed": 1,})", "remove the comma"},
        {R"({"data": {"train": "C:\data"}})", "write a backslash as"},
        {R"({"data": {"target": 1, "target": 2}})", "data.target: is given twice"},
        {R"({"version": 9, "novelty": 1})", "version 9"},
        {std::string(100'000, '['), "nested"},
        {std::string(5'000'000, ' '), "too large"},
    };
    for (const auto& each : cases) {
        EXPECT_THAT(refusal([&] { return parse({}, each.first); }), HasSubstr(each.second));
    }
}

TEST(Job, TheSharedJobsLoad) {
    if (!std::filesystem::exists(FEDLING_SHARED_DIR "/jobs")) GTEST_SKIP() << "no shared jobs";
    const std::vector<std::pair<std::string, std::uint32_t>> jobs{{"activity", 1990},
                                                                  {"faces", 1583},
                                                                  {"fashion_mlp", 199'210},
                                                                  {"kmnist", 10'618},
                                                                  {"navigation", 754}};
    for (const auto& [name, parameters] : jobs) {
        EXPECT_EQ(validate(load_job(FEDLING_SHARED_DIR "/jobs/" + name + ".json")).parameters,
                  parameters);
    }
}

class JobRows : public testing::Test {
protected:
    void SetUp() override {
        std::string text = "site,a,y\n";
        for (int row = 0; row < 60; ++row) {
            text += std::to_string(row % 5) + ',' + std::to_string(row) +
                    (row % 3 == 0 ? ",x\n" : ",z\n");
        }
        file = folder.write("rows.csv", text);
    }

    [[nodiscard]] Job job_with(std::vector<std::string> overrides) const {
        overrides.insert(overrides.end(), {"data.ignore=site", "federation.workers=3"});
        return parse_job(small_job, folder / "j.json", overrides);
    }

    static constexpr const char* by_site = R"(data.test={"column": "site", "values": [1, 3]})";
    test::TempDir folder;
    std::string file;
};

TEST_F(JobRows, AWorkerTakesExactlyTheRowsThatASimulationGivesIt) {
    for (const char* test : {"data.test.last_fraction=0.25", by_site}) {
        for (const std::string how :
             {"iid", "shards", "dirichlet", R"({"type": "column", "name": "Site"})"}) {
            const Job job = job_with({test, "federation.partition=" + how});
            const Split data = load_data(job);
            const std::vector<Dataset> parts = partition(job, data.train);
            EXPECT_THAT(data_recipe(job), testing::Not(HasSubstr("rows.csv")));
            for (std::uint32_t index = 0; index < 3; ++index) {
                EXPECT_EQ(
                    rows_of(load_worker_data(data_recipe(job), {file}, Shard{index, 3}).train),
                    rows_of(parts[index]));
            }
            EXPECT_EQ(rows_of(load_worker_data(data_recipe(job), {file}).train),
                      rows_of(data.train));
            EXPECT_EQ(rows_of(load_test_set(job)), rows_of(data.test));
            EXPECT_EQ(data.train.size() + data.test.size(), 60);
        }
    }
}

TEST_F(JobRows, ADevicesOwnFileMayDifferFromThePooledOne) {
    const std::string own = folder.write("own.csv", "Y;A\nx;1,500\n");
    EXPECT_EQ(
        rows_of(load_worker_data(data_recipe(job_with({by_site})), {own}, {}, {"data.decimal=,"})
                    .train),
        "1.5 = x; ");
}

TEST_F(JobRows, ListedFeaturesFixTheOrderAndPassOverOtherColumns) {
    const std::string recipe =
        data_recipe(job_with({R"(data.features=["a", "b"])", "model.input=2"}));
    EXPECT_EQ(
        rows_of(
            load_worker_data(recipe, {folder.write("own.csv", "b,note,y,a\n2,hi,x,1\n")}).train),
        "1 2 = x; ");
}

TEST_F(JobRows, TheTrainingFileCannotBeTheValidationSet) {
    EXPECT_THAT(refusal([&] { return load_data(job_with({"data.validation=" + file})); }),
                HasSubstr("data.validation: is a training file"));
}

TEST_F(JobRows, ALeaderWithoutTheTrainingFileHasNoTestSet) {
    const Job job = job_with({by_site});
    std::filesystem::remove(file);
    EXPECT_TRUE(load_test_set(job).empty());
}

TEST_F(JobRows, ARecipeCannotNameAFile) {
    const std::string recipe =
        R"({"seed": 1, "task": "regression", "inputs": 1, "data": {"train": "other.csv"}})";
    EXPECT_THAT(refusal([&] { return load_worker_data(recipe, {file}); }),
                HasSubstr("data.train: is not a known key"));
}

TEST(Job, ListsABasesColumnsInAnyOrder) {
    const ModelFile base{.model = {.input = {3}, .layers = {dense(2)}},
                         .loss = Loss::mean_squared_error,
                         .schema = {.targets = {"p", "q"},
                                    .categories = {{"colour", {"red"}}, {"size", {"L", "S"}}}},
                         .parameters = std::vector<float>(8)};
    const test::TempDir folder;
    folder.write("base.safetensors", encode_model_file(base));
    const Job job =
        parse_job(R"({"base": "base.safetensors", "training": {"loss": "mean_squared_error"},
        "data": {"categories": ["Size", "colour"], "target": ["Q", "p"]}})",
                  folder / "j.json");
    EXPECT_EQ(job.data.categories, base.schema.categories);
    EXPECT_EQ(job.data.target, base.schema.targets);
}

TEST(Shard, IsAnIndexBelowACount) {
    EXPECT_EQ(parse_shard("2/3").index, 2);
    for (const char* text : {"3/3", "1", "/2", "-1/2", "0/0", "1/2x"}) {
        EXPECT_THAT(refusal([&] { return parse_shard(text); }), HasSubstr("is not a shard"))
            << text;
    }
}

}  // namespace
}  // namespace fedling
