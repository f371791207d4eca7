#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include <fedling/runtime/eigen.hpp>
#include <fedling/runtime/run_directory.hpp>
#include <fedling/runtime/train.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/thread_pool.hpp>

#include "helpers/random_models.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::HasSubstr;

/// Small enough to work out by hand: 100 + 10 * (3 * (a - 1) / 2 - b + 0.5).
ModelFile linear_model() {
    return {.model = {.input = {2}, .layers = {dense(1)}},
            .loss = Loss::mean_squared_error,
            .schema = {.columns = {"a", "b"},
                       .targets = {"=y, \"z\""},
                       .feature_scalings = {{1, 0.5F}, {}},
                       .target_scalings = {{100, 0.1F}},
                       .fills = {1, 4}},
            .reading = {.target = {"=y, \"z\""}, .missing = Missing::mean, .csv = {.decimal = ','}},
            .parameters = {3, -1, 0.5F}};
}

TEST(ModelFile, VersionOneOpensAndPredicts) {
    const Model model =
        Model::load(FEDLING_SOURCE_DIR "/tests/model/fixtures/version1.safetensors");
    EXPECT_EQ(model.contents(), linear_model());

    const test::TempDir folder;
    const Dataset rows =
        model.read({folder.write("rows.csv", "Note;B;A\nx;1,500;3\ny;?;1\n")}, Purpose::predicting);
    save_predictions(model.predict(rows), model.schema(), folder / "out.csv");
    EXPECT_EQ(folder.read("out.csv"), "\"predicted_=y, \"\"z\"\"\"\n120\n65\n");
}

TEST(ModelFile, SaysWhereAFileMayNotLineUp) {
    const test::TempDir folder;
    const auto notes = [&](const char* text) {
        return Model(linear_model())
            .read({folder.write("r.csv", text)}, Purpose::predicting)
            .notes();
    };
    EXPECT_THAT(notes("a;b\n1;2\n;\n3;4\n;\n"),
                ElementsAre(HasSubstr("no outputs for 1 blank line, the first at line 3")));
    EXPECT_THAT(notes("1;2\n3;4\n"), ElementsAre(HasSubstr(R"(taken to be "a", "b")")));
    EXPECT_THAT(notes("a;b\n\n1;2\n3;4\n\n"), ElementsAre());
}

TEST(ModelFile, ItsTitleLinesCannotSwallowAnotherFilesHeader) {
    ModelFile contents = linear_model();
    contents.reading.csv.skip_lines = 2;
    const test::TempDir folder;
    const DataFile clean{folder.write("r.csv", "b;a\n1;2\n3;4\n5;6\n")};
    const Model model(contents);
    EXPECT_THAT(refusal([&] { return model.read(clean, Purpose::predicting); }),
                HasSubstr("has no header after the 2 lines"));
    EXPECT_EQ(model.read(clean, Purpose::predicting, {"data.skip_lines=0"}).size(), 3);
}

TEST(ModelFile, ErrorIsInTheTargetsUnits) {
    const Evaluation scores =
        Model(linear_model()).evaluate(make_dataset(2, {1, 0, 1, 0}, std::vector<float>{104, 112}));
    EXPECT_NEAR(*scores.rmse, 5, 1e-4);
    EXPECT_NEAR(scores.loss, 0.25, 1e-5);
}

TEST(ModelFile, ManyRowsGiveTheSameResultsOnAnyThreads) {
    constexpr std::uint32_t rows = 5001;
    std::vector<float> features;
    std::vector<float> targets;
    for (std::uint32_t row = 0; row < rows; ++row) {
        const auto b = static_cast<float>(row % 97);
        features.insert(features.end(), {1, b});
        targets.push_back(105 - 10 * b + (row % 2 == 0 ? 3.0F : -3.0F));
    }
    const Model model(linear_model());
    const Dataset data = make_dataset(rows, features, targets);
    ThreadPool pool(3);

    const Predictions outputs = model.predict(data, &pool);
    for (std::uint32_t row = 0; row < rows; ++row) {
        ASSERT_NEAR(outputs[row][0], 105 - 10.0 * (row % 97), 1e-3) << row;
    }
    const Evaluation scores = model.evaluate(data, &pool);
    EXPECT_EQ(scores.examples, rows);
    EXPECT_NEAR(*scores.rmse, 3, 1e-3);
    EXPECT_EQ(scores.record().json(), model.evaluate(data).record().json());
}

TEST(ModelFile, NoDamageChangesAModelUnnoticed) {
    const std::string bytes = encode_model_file(linear_model());
    ASSERT_EQ(decode_model_file(bytes, "m"), linear_model());
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        EXPECT_NE(refusal([&] { return decode_model_file(bytes.substr(0, index), "m"); }),
                  "accepted");
        std::string damaged = bytes;
        damaged[index] ^= 1;
        refusal([&] { EXPECT_EQ(decode_model_file(damaged, "m"), linear_model()) << index; });
    }
}

TEST(ModelFile, RefusesANewerVersionAndWeightsThatAreNotFinite) {
    std::string bytes = encode_model_file(linear_model());
    std::string newer = bytes;
    newer.at(newer.find("\"1\"") + 1) = '2';
    EXPECT_THAT(refusal([&] { return decode_model_file(newer, "m"); }), HasSubstr("newer Fedling"));

    ModelFile poisoned = linear_model();
    poisoned.parameters.back() = NAN;
    EXPECT_THAT(refusal([&] { return Model(poisoned); }), HasSubstr("NaN"));
    std::memcpy(&bytes[bytes.size() - sizeof(float)], &poisoned.parameters.back(), sizeof(float));
    bytes.at(bytes.find("crc32")) = 'x';
    EXPECT_THAT(refusal([&] { return decode_model_file(bytes, "m"); }), HasSubstr("NaN"));
}

TEST(RunDirectory, KeepsOneRunsResultsFromAnother) {
    using Existing = RunDirectory::Existing;
    const test::TempDir folder;
    const auto open = [&](Existing existing) {
        return refusal([&] { return RunDirectory(folder / "run", existing); });
    };
    folder.write("run/mine.txt", "mine");
    {
        const RunDirectory first(folder / "run", Existing::refuse);
        EXPECT_THAT(open(Existing::overwrite), HasSubstr("in use by another run"));
        first.finish(Model(linear_model()), {{"rounds", 1}});
    }
    EXPECT_THAT(open(Existing::refuse), HasSubstr("--overwrite"));
    EXPECT_THAT(open(Existing::resume), HasSubstr("--overwrite"));
    EXPECT_TRUE(folder.has("run/model.safetensors"));
    EXPECT_EQ(open(Existing::overwrite), "accepted");
    EXPECT_FALSE(folder.has("run/model.safetensors"));
    EXPECT_TRUE(folder.has("run/mine.txt"));
}

TEST(RunDirectory, NeverRemovesAFileThatNoRunWrote) {
    using enum RunDirectory::Existing;
    for (const char* name : {"workers.csv", "summary.json", "model.safetensors", "report.html"}) {
        const test::TempDir folder;
        folder.write(name, "mine");
        for (const auto existing : {refuse, overwrite, resume}) {
            EXPECT_THAT(refusal([&] { return RunDirectory(folder / "", existing); }),
                        HasSubstr("move that file"));
        }
        EXPECT_TRUE(folder.has(name));
    }
}

TEST(RunDirectory, KeepsTheJobThatItMayBeRunningUntilTheEnd) {
    const test::TempDir folder;
    folder.write(run_job_file_name, "edited");
    const RunDirectory run(folder / "", RunDirectory::Existing::overwrite);
    EXPECT_TRUE(folder.has(run_job_file_name));
    run.record_job({});
    EXPECT_FALSE(folder.has(run_job_file_name));
}

TEST(RunDirectory, ResumesAfterItsLastWholeLine) {
    const test::TempDir folder;
    folder.write("checkpoint.bin", "state");
    folder.write("metrics.jsonl", "1\n2\n{\"torn");
    const RunDirectory run(folder / "", RunDirectory::Existing::resume);
    run.rewind(3);
    EXPECT_EQ(folder.read("metrics.jsonl"), "1\n2\n");
    run.rewind(1);
    run.add_metrics({{"round", 2}});
    EXPECT_EQ(folder.read("metrics.jsonl"), "1\n{\"round\": 2}\n");
}

Eigen::MatrixXd random_points(int rows) {
    Random random(5);
    return Eigen::MatrixXd::NullaryExpr(rows, 2, [&] { return random.uniform() * 200 - 100; });
}

TEST(Train, LearnsClassesFromEigenMatricesWithAnyNumberOfThreads) {
    const Eigen::MatrixXd points = random_points(500);
    const Eigen::VectorXi labels = (points.col(0).array() > points.col(1).array()).cast<int>() * 7;
    const Job job{
        .model = {.input = {2},
                  .layers = {dense(8, Activation::relu), dense(1, Activation::sigmoid)}},
        .data = {.test = {.last_fraction = 0.2}, .standardize = true},
        .training = {.loss = Loss::binary_cross_entropy, .learning_rate = 0.2F, .epochs = 20}};
    std::vector<double> losses;
    const TrainResult result = train(job, make_dataset(points, labels),
                                     {.threads = 3, .on_epoch = [&](const EpochReport& report) {
                                          losses.push_back(report.train_loss);
                                      }});

    ASSERT_EQ(losses.size(), 20);
    EXPECT_LT(losses.back(), losses.front() / 2);
    EXPECT_EQ(result.test->examples, 100);
    EXPECT_GT(*result.test->accuracy, 0.95);
    EXPECT_THAT(result.model.classify(make_dataset(2, {50, -50, -50, 50})), ElementsAre("7", "0"));
    EXPECT_EQ(train(job, make_dataset(points, labels), {.threads = 1}).model.contents(),
              result.model.contents());
}

// A pool leaves small layers to one thread; these are large enough to share.
TEST(Train, ThreadsThatShareEachLayerGiveTheSameModel) {
    using enum Activation;
    constexpr std::size_t rows = 33;
    const Job job{
        .model = {.input = {16, 32},
                  .layers = {conv1d(48, 3, relu, {.padding = Padding::same}), max_pool1d(2),
                             conv1d(48, 3, tanh), lstm(48, {.return_sequences = true}), flatten(),
                             dense(350, relu), dense(1)}},
        .training = {.loss = Loss::mean_squared_error, .optimizer = Optimizer::adam, .epochs = 1}};
    Random random(1);
    const std::vector<float> features =
        test::uniform_values(rows * job.model.input.values(), random, 1);
    const Dataset data = make_dataset(rows, features, test::uniform_values(rows, random, 1));
    EXPECT_TRUE(train(job, data, {.threads = 3}).model.contents() ==
                train(job, data, {.threads = 1}).model.contents());
}

TEST(Train, PredictsNumbersInTheirOwnUnits) {
    const Eigen::MatrixXd points = random_points(200);
    const Eigen::VectorXd targets = 5000 + 3 * points.col(0).array();
    Job job{.model = {.input = {2}, .layers = {dense(1)}},
            .data = {.standardize = true},
            .training = {.loss = Loss::mean_squared_error, .learning_rate = 0.1F}};
    const Model model = train(job, make_dataset(points, targets)).model;
    EXPECT_NEAR(predict(model, Eigen::RowVector2f(10, 77))(0, 0), 5030, 0.1);

    job.data.standardize = false;
    EXPECT_THAT(refusal<RunError>([&] { return train(job, make_dataset(points, targets)); }),
                HasSubstr("lower training.learning_rate"));
}

TEST(Train, LearnsTheOrderOfTokensAndRefusesUnknownOnes) {
    Random random(1);
    std::vector<float> tokens;
    std::vector<std::int64_t> rises;
    for (int row = 0; row < 200; ++row) {
        const std::uint32_t first = random.below(4);
        const std::uint32_t last = (first + 1 + random.below(3)) % 4;
        tokens.insert(tokens.end(), {static_cast<float>(first), 4, static_cast<float>(last)});
        rises.push_back(last > first ? 1 : 0);
    }
    const Job job{.model = {{3},
                            {embedding(5, 4), conv1d(6, 1), batch_norm({.momentum = 0.9F}), lstm(8),
                             dense(2, Activation::softmax)}},
                  .training = {.optimizer = Optimizer::adam, .learning_rate = 0.02F, .epochs = 15}};
    const Dataset rows = make_dataset(200, tokens, rises);
    const test::TempDir folder;
    train(job, {rows}).model.save(folder / "model.safetensors");
    const Model model = Model::load(folder / "model.safetensors");
    EXPECT_EQ(model.contents().model, job.model);
    EXPECT_EQ(model.evaluate(rows).accuracy, 1);

    for (const float token : {5.0F, -1.0F, 0.5F}) {
        tokens[7] = token;
        const Dataset bad = make_dataset(200, tokens, rises);
        EXPECT_THAT(refusal([&] { train(job, {bad}); }), HasSubstr("whole numbers from 0 to 4"));
        EXPECT_THAT(refusal([&] { static_cast<void>(model.predict(bad)); }), HasSubstr("row 3"));
    }
}

TEST(Train, RefusesTargetsThatItsLossCannotLearn) {
    const Job job{.model = {.input = {1}, .layers = {dense(2, Activation::sigmoid)}},
                  .training = {.loss = Loss::binary_cross_entropy}};
    EXPECT_EQ(refusal([&] { return train(job, make_dataset(1, {1}, std::vector<float>{1, 1})); }),
              "accepted");
    EXPECT_THAT(refusal([&] { return train(job, make_dataset(1, {1}, std::vector<float>{1, 2})); }),
                HasSubstr("row 1: has a target of 2"));
}

}  // namespace
}  // namespace fedling
