#include <algorithm>

#include <gmock/gmock.h>

#include <fedling/support/files.hpp>

#include "helpers/program.hpp"
#include "support/json.hpp"

namespace fedling {
namespace {

using test::Outcome;
using test::run_program;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* digits_job = FEDLING_SOURCE_DIR "/examples/jobs/digits.json";
constexpr const char* digits_data = FEDLING_SOURCE_DIR "/examples/data/digits.csv";

double number_in(const std::string& json, const char* key) {
    return JsonValue::parse(json, "output").at(key).number();
}

class Cli : public testing::Test {
protected:
    /// Trains the digits job briefly.
    Outcome train(const std::string& out, const std::vector<std::string>& more = {}) {
        std::vector<std::string> arguments{"train",    "--set", "training.epochs=4",
                                           digits_job, "--out", folder / out};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return run_program(arguments);
    }

    test::TempDir folder;
};

TEST_F(Cli, TrainsEvaluatesAndPredicts) {
    const Outcome trained = train("my r\u00FCn");
    ASSERT_EQ(trained.status, 0) << trained.errors;
    EXPECT_THAT(trained.errors, StartsWith("epoch 1/4: loss"));
    EXPECT_THAT(trained.errors, Not(HasSubstr("\r")));
    EXPECT_EQ(std::ranges::count(folder.read("my r\u00FCn/metrics.jsonl"), '\n'), 4);
    const std::string summary = folder.read("my r\u00FCn/summary.json");
    EXPECT_EQ(number_in(summary, "parameters"), 8714);
    EXPECT_EQ(number_in(summary, "train_examples"), 1438);
    EXPECT_GT(number_in(summary, "test_accuracy"), 0.8);

    const std::string model = folder / "my r\u00FCn/model.safetensors";
    const std::string rows = read_file(digits_data, largest_file_bytes);
    std::size_t test_start = 0;
    for (int line = 0; line <= 1438; ++line) test_start = rows.find('\n', test_start) + 1;
    const std::string test_rows =
        folder.write("test.csv", rows.substr(0, rows.find('\n') + 1) + rows.substr(test_start));
    const std::string scores =
        run_program({"evaluate", model, "--data", test_rows, "--json"}).output;
    EXPECT_EQ(number_in(scores, "test_accuracy"), number_in(summary, "test_accuracy"));
    EXPECT_EQ(number_in(scores, "test_loss"), number_in(summary, "test_loss"));

    for (const char* name : {"p.csv", "p.npy"}) {
        const std::vector<std::string> predict{"predict", model,   "--data",
                                               test_rows, "--out", folder / name};
        EXPECT_EQ(run_program(predict).status, 0);
        const std::string shape = run_program({"inspect", folder / name, "--json"}).output;
        EXPECT_EQ(number_in(shape, "rows"), 359);
        EXPECT_EQ(number_in(shape, "columns"), 10);
    }
    EXPECT_EQ(run_program({"predict", model, "--data", test_rows, "--out", "/dev/stdout"}).output,
              folder.read("p.csv"));
    EXPECT_EQ(
        run_program({"predict", model, "--data", test_rows, "--out", test_rows, "--overwrite"})
            .status,
        2);
    EXPECT_EQ(run_program({"predict", model, "--data", digits_data, "--out", test_rows}).status, 2);
    EXPECT_THAT(run_program({"inspect", model}).output, HasSubstr("conv2d, relu"));
}

TEST_F(Cli, AResavedFileGivesTheSameModel) {
    std::string resaved = "\uFEFFDigits;;\r\n\r\n";
    for (const char letter : read_file(digits_data, largest_file_bytes)) {
        resaved += letter == ','    ? " ; "
                   : letter == '\n' ? "\r\n"
                   : letter == 'r'  ? "R"
                                    : std::string(1, letter);
    }
    ASSERT_EQ(train("clean").status, 0);
    const Outcome outcome =
        train("resaved", {"--set", "data.train=" + folder.write("d.csv", resaved)});
    EXPECT_THAT(outcome.errors, HasSubstr("passed over 1 line"));
    EXPECT_TRUE(folder.read("resaved/model.safetensors") == folder.read("clean/model.safetensors"));
}

TEST_F(Cli, ReplacesARunOnlyWhenAskedAndOnlyWithGoodInput) {
    ASSERT_EQ(train("run").status, 0);
    const std::string first = folder.read("run/model.safetensors");
    EXPECT_EQ(train("run", {"--set", "seed=2"}).status, 2);
    EXPECT_EQ(train("run", {"--overwrite", "--set", "data.classes=[0,1,2,3,4,5,6,7,8,10]"}).status,
              2);
    EXPECT_TRUE(folder.read("run/model.safetensors") == first);
    EXPECT_EQ(train("run", {"--overwrite", "--set", "seed=2"}).status, 0);
    EXPECT_FALSE(folder.read("run/model.safetensors") == first);
}

TEST_F(Cli, DivergenceFailsTheRunAndSavesNoModel) {
    const Outcome outcome = train("run", {"--set", "training.learning_rate=1e30"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("fix: lower training.learning_rate"));
    EXPECT_FALSE(folder.has("run/model.safetensors"));
}

TEST_F(Cli, BadInputExitsWithTwoAndSaysWhy) {
    const std::string out = folder / "run";
    const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
        {{}, "no command"},
        {{"trian"}, "did you mean \"train\"?"},
        {{"train", digits_job}, "--out is required"},
        {{"train", digits_job, "--out", ""}, "--out: is empty"},
        {{"train", digits_job, "--out", out, "--set", "trainig.epochs=1"},
         "--set: trainig: is not"},
        {{"train", digits_job, "--output", out}, "did you mean \"--out\"?"},
        {{"train", digits_job, "--out", out, "--threads", "-1"}, "--threads"},
        {{"train", digits_job, "--out", digits_job}, "cannot be made a directory"},
        {{"train", folder / "none.json", "--out", out}, "none.json: cannot be read"},
        {{"train", digits_job, "--out", out, "--set", "model.input=[8,7,1]"}, "has 64 features"},
        {{"train", digits_job, "--out", out, "--set", "data.target=\x1B[2J"}, "\"\\x1b[2J\""},
        {{"evaluate", digits_job, "--data", digits_data}, "is not a safetensors file"},
        {{"inspect", digits_job, "--device", "toaster"}, "cortex-m4"},
    };
    for (const auto& [arguments, message] : cases) {
        const Outcome outcome = run_program(arguments);
        EXPECT_EQ(outcome.status, 2) << message;
        EXPECT_THAT(outcome.errors, HasSubstr(message));
        EXPECT_EQ(outcome.output, "");
    }
    EXPECT_FALSE(folder.has("run"));
}

TEST_F(Cli, InspectsAJobForAMicrocontroller) {
    const std::string json =
        run_program({"inspect", digits_job, "--device", "cortex-m4", "--json"}).output;
    EXPECT_EQ(number_in(json, "weight_bytes"), 4 * 8714);
    EXPECT_GT(number_in(json, "least_training_bytes"), 3 * 4 * 8714);  // Adam has two moments.
    EXPECT_LE(number_in(json, "least_training_bytes"), number_in(json, "training_bytes"));
}

TEST_F(Cli, EachCommandsHelpHasExamples) {
    for (const std::string command : {"train", "evaluate", "predict", "inspect"}) {
        const Outcome help = run_program({command, "--help"});
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.output, HasSubstr("Examples:\n  fedling " + command));
    }
}

}  // namespace
}  // namespace fedling
