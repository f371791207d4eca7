#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include <gmock/gmock.h>

#include <fedling/data/arrays.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/lab/draft_job.hpp>
#include <fedling/lab/simulate.hpp>
#include <fedling/lab/sweep.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/files.hpp>

#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::uint32_t> rows_of(const Dataset& data) {
    std::vector<std::uint32_t> rows(data.size());
    for (std::uint32_t row = 0; row < data.size(); ++row) rows[row] = data.table_row(row);
    return rows;
}

/// Whether a + b > 99, with a fifth of the answers wrong, so that a model soon overfits.
std::string noisy_rows(int count, bool flipped = false) {
    Random random(7);
    std::string text = "a,b,y\n";
    for (int row = 0; row < count; ++row) {
        const std::uint32_t first = random.below(100);
        const std::uint32_t second = random.below(100);
        const bool answer = ((first + second > 99) != (random.below(5) == 0)) != flipped;
        text +=
            std::to_string(first) + ',' + std::to_string(second) + (answer ? ",yes\n" : ",no\n");
    }
    return text;
}

class Tuning : public testing::Test {
protected:
    Tuning() {
        folder.write("rows.csv", noisy_rows(200));
        folder.write("test.csv", noisy_rows(50));
    }

    [[nodiscard]] Job job(const std::vector<std::string>& overrides = {}) const {
        return load_job(file, overrides);
    }

    [[nodiscard]] SweepOptions grid(const std::string& out) {
        return {.overrides = {"training.epochs=4"},
                .axes = {parse_axis("model.hidden=none,4-3"),
                         parse_axis("training.learning_rate=1e-6,0.05")},
                .repeats = 2,
                .out = folder / out,
                .threads = 1,
                .on_run = [this](const auto&...) { ++runs; }};
    }

    TempDir folder;
    int runs = 0;
    std::string file = folder.write("job.json", R"({
        "model": {"input": 2, "layers": [{"type": "dense", "units": 32, "activation": "relu"},
                                         {"type": "dense", "units": 2, "activation": "softmax"}]},
        "data": {"train": "rows.csv", "test": "test.csv", "validation": {"random_fraction": 0.25},
                 "standardize": true},
        "training": {"optimizer": "adam", "learning_rate": 0.05, "epochs": 200},
        "federation": {"workers": 2, "rounds": 200}})");
};

TEST(Stratified, TakesItsShareOfEachClassAndLeavesEachARow) {
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        std::vector<std::int64_t> labels(1 + random.below(200));
        for (std::int64_t& label : labels) label = random.below(1 + random.below(6));
        const double fraction = 0.05 * (1 + random.below(10));
        const Split split = split_stratified(
            make_dataset(labels.size(), std::vector<float>(labels.size()), labels), fraction);
        ASSERT_EQ(split.train.size() + split.test.size(), labels.size());
        std::map<std::int64_t, double> all;
        std::map<std::int64_t, double> tested;
        for (const std::int64_t label : labels) ++all[label];
        for (const std::uint32_t row : rows_of(split.test)) ++tested[labels[row]];
        for (const auto& [label, count] : all) {
            EXPECT_LT(tested[label], count);
            EXPECT_NEAR(tested[label], fraction * count, 2);
        }
    }
}

TEST_F(Tuning, SlicesShareNoRowAndAreTheSameForEverySeedAndWorker) {
    const Job sliced = job({R"(data.test={"random_fraction": 0.2})"});
    const Split data = load_data(sliced);
    EXPECT_EQ(data.test.size(), 40U);
    EXPECT_EQ(data.validation.size(), 40U);
    std::vector<std::uint32_t> all;
    for (const Dataset& part : {data.train, data.test, data.validation}) {
        std::ranges::copy(rows_of(part), std::back_inserter(all));
    }
    std::ranges::sort(all);
    EXPECT_EQ(all, rows_of(Dataset(data.train.table())));

    Job reseeded = sliced;
    reseeded.seed = 99;
    EXPECT_EQ(rows_of(load_scoring_sets(reseeded).validation), rows_of(data.validation));
    EXPECT_EQ(rows_of(load_worker_data(data_recipe(sliced), {folder / "rows.csv"}).train),
              rows_of(data.train));
}

TEST_F(Tuning, EarlyStoppingKeepsTheModelOfTheBestEpoch) {
    std::vector<double> losses;
    const TrainResult stopped =
        train(job({"training.early_stopping.patience=5"}),
              {.out = folder / "run", .threads = 1, .on_epoch = [&](const EpochReport& report) {
                   losses.push_back(report.validation->loss);
               }});
    const auto best = std::ranges::min_element(losses) - losses.begin() + 1;
    EXPECT_EQ(stopped.best_epoch, best);
    EXPECT_EQ(stopped.steps, best + 5);
    const TrainResult short_run =
        train(job({"training.epochs=" + std::to_string(best)}), {.threads = 1});
    EXPECT_EQ(stopped.model.contents(), short_run.model.contents());
    EXPECT_EQ(stopped.test->loss, short_run.test->loss);
    EXPECT_THAT(folder.read("run/report.html"), HasSubstr("Mistakes on 50 test rows"));

    const Job blind = job({"training.early_stopping.patience=5", "data.validation=null"});
    EXPECT_THAT(refusal([&] { return train(blind); }), HasSubstr("no validation rows"));
    EXPECT_THAT(refusal([&] { return simulate(blind); }), HasSubstr("no validation rows"));
}

TEST_F(Tuning, AFederationEndsWithTheModelOfItsBestRound) {
    for (const std::string setting : {"seed=1", "data.validation=null", "federation.codec=float16",
                                      "federation.codec=compact"}) {
        SCOPED_TRACE(setting);
        Job settings =
            job({"training.early_stopping.patience=3", "federation.held_out=0.2", setting});
        const TrainResult stopped = simulate(settings, {.threads = 1});
        ASSERT_LT(stopped.best_epoch.value(), stopped.steps);

        settings.training.early_stopping = {};
        settings.federation.rounds = *stopped.best_epoch;
        const TrainResult short_run = simulate(settings, {.threads = 1});
        EXPECT_EQ(stopped.model.contents(), short_run.model.contents());
        EXPECT_EQ(stopped.test->loss, short_run.test->loss);
        // This shows that the workers were sent that model.
        EXPECT_EQ(stopped.held_out->all.loss, short_run.held_out->all.loss);
    }
}

TEST_F(Tuning, TrainingThatFailsAfterAnEpochLeavesAReport) {
    const auto fail = [](const EpochReport&) { throw RunError({.cause = "the power failed"}); };
    EXPECT_THROW(train(job(), {.out = folder / "late", .on_epoch = fail}), RunError);
    EXPECT_THAT(folder.read("late/report.html"), HasSubstr("the power failed"));
    EXPECT_FALSE(folder.has("late/summary.json"));

    const Job diverges = job({"training.optimizer=sgd", "training.learning_rate=1e30"});
    EXPECT_THROW(train(diverges, {.out = folder / "early"}), RunError);
    EXPECT_FALSE(folder.has("early/report.html"));
}

TEST_F(Tuning, AFederationStopsEarlyInTheSameRoundAcrossARestart) {
    for (const char* rows : {"seed=1", "data.validation=null"}) {
        SCOPED_TRACE(rows);
        const Job alone = job({"training.early_stopping.patience=3", "federation.workers=1",
                               "federation.held_out=0.2", rows});
        const TempDir out;
        const TransportRegistry none;
        LeaderOptions options{.data = read_dataset({folder / "rows.csv"}), .threads = 1};
        const TrainResult whole = Leader(alone, none, options).run();
        ASSERT_LT(whole.steps, 100U);
        EXPECT_EQ(whole.best_epoch, whole.steps - (whole.validation ? 3 : 4));

        options.out = out / "";
        LeaderOptions failing = options;
        failing.on_round = [&](const RoundReport& report) {
            if (report.round + 1 == whole.steps) throw RunError({.cause = "the power failed"});
        };
        EXPECT_THROW(Leader(alone, none, failing).run(), RunError);
        EXPECT_THAT(out.read("report.html"), HasSubstr("the power failed"));
        const TrainResult resumed = Leader(alone, none, options).run();
        EXPECT_THAT(out.read("report.html"), testing::Not(HasSubstr("the power failed")));
        EXPECT_EQ(resumed.steps, whole.steps);
        EXPECT_EQ(resumed.model.contents(), whole.model.contents());
        EXPECT_THAT(out.read("workers.csv"),
                    HasSubstr(",120," + std::to_string(whole.steps) + ",0,"));
        EXPECT_THAT(refusal([&] { return Leader(alone, none, options).run(); }),
                    HasSubstr("stopped early"));
        folder.write("rows.csv", noisy_rows(150));
    }
}

TEST_F(Tuning, TheWorkersOfANoisyChannelHaveRetransmissions) {
    for (const int snr_db : {15, 90}) {
        simulate(job({"federation.rounds=5", "channel.mode=retransmit",
                      "channel.snr_db=" + std::to_string(snr_db)}),
                 {.out = folder / "run", .overwrite = true});
        EXPECT_EQ(folder.read("run/workers.csv").ends_with(",0\n"), snr_db == 90);
    }
}

TEST_F(Tuning, ASweepIsTheSameOnAnyThreadsAndItsBestJobRepeatsItsRun) {
    const SweepResult result = sweep(file, grid("one"));
    SweepOptions threaded = grid("three");
    threaded.threads = 3;
    sweep(file, threaded);
    EXPECT_EQ(folder.read("one/results.csv"), folder.read("three/results.csv"));

    const SweepSetting& best = result.settings.front();
    EXPECT_EQ(best.values[1], "0.05");
    const TrainResult again = train(load_job(folder / "one/best.json"), {.threads = 1});
    EXPECT_EQ(again.validation->loss, best.runs[0].validation_loss);
    EXPECT_EQ(again.test->accuracy, best.runs[0].test_score);
    for (const SweepSetting& setting : result.settings) {
        const double first = setting.runs[0].validation_score;
        const double second = setting.runs[1].validation_score;
        EXPECT_DOUBLE_EQ(setting.score.mean, (first + second) / 2);
        EXPECT_NEAR(*setting.score.spread, std::abs(first - second) / std::sqrt(2), 1e-12);
        EXPECT_NE(setting.runs[0].validation_loss, setting.runs[1].validation_loss);
        EXPECT_EQ(validate(setting.job).parameters,
                  setting.values[0] == "none" ? 6U : 12U + 15 + 8);
    }
}

TEST_F(Tuning, ASweepChoosesTheSameWhateverTheTestSetSays) {
    const double honest = sweep(file, grid("honest")).test->mean;
    folder.write("test.csv", noisy_rows(50, true));
    EXPECT_DOUBLE_EQ(sweep(file, grid("flipped")).test->mean, 1 - honest);
    EXPECT_EQ(folder.read("honest/results.csv"), folder.read("flipped/results.csv"));
}

TEST_F(Tuning, ASweepOverwritesOnlyItsOwnResults) {
    std::filesystem::create_directory(folder / "out");
    folder.write("out/results.csv", "mine");
    SweepOptions options = grid("out");
    options.overwrite = true;
    EXPECT_THAT(refusal([&] { return sweep(file, options); }), HasSubstr("is not a sweep's"));
    EXPECT_EQ(folder.read("out/results.csv"), "mine");
}

TEST_F(Tuning, ASweepResumesFromAnyCutAndRefusesOtherData) {
    sweep(file, grid("out"));
    const std::string table = folder.read("out/results.csv");
    const std::string records = folder.read("out/runs.jsonl");
    for (const std::size_t size : {std::size_t{9}, records.size() / 3, records.size()}) {
        folder.write("out/runs.jsonl", records.substr(0, size));
        runs = static_cast<int>(std::ranges::count(records.substr(0, size), '\n'));
        sweep(file, grid("out"));
        EXPECT_EQ(runs, 8);
        EXPECT_EQ(folder.read("out/results.csv"), table);
    }
    SweepOptions more = grid("out");
    more.repeats = 3;
    sweep(file, more);
    EXPECT_EQ(runs, 12);
    EXPECT_THAT(refusal([&] { return sweep(file, grid("out")); }),
                HasSubstr("holds 4 runs of another"));
    folder.write("rows.csv", noisy_rows(201));
    EXPECT_THAT(refusal([&] { return sweep(file, more); }), HasSubstr("holds 12 runs of another"));
    more.overwrite = true;
    sweep(file, more);
    EXPECT_EQ(runs, 24);
}

TEST_F(Tuning, ASweepKeepsABasesLayersAndNoticesANewBase) {
    const auto make_base = [&](const char* epochs) {
        train(job({epochs}), {.threads = 1}).model.save(folder / "base");
    };
    make_base("training.epochs=1");
    SweepOptions options = grid("out");
    options.overrides.insert(options.overrides.end(),
                             {"base.file=" + folder / "base", "base.drop=1"});
    for (const SweepSetting& setting : sweep(file, options).settings) {
        EXPECT_EQ(setting.job.model.layers.size(), setting.values[0] == "none" ? 2U : 4U);
        EXPECT_EQ(setting.job.model.layers[0].units, 32U);
    }
    sweep(file, options);
    EXPECT_EQ(runs, 8);
    make_base("training.epochs=2");
    EXPECT_THAT(refusal([&] { return sweep(file, options); }), HasSubstr("8 runs of another"));
}

TEST_F(Tuning, ASweepOfVersionOneResumesAndANewerOneIsRefused) {
    const std::string fixtures = FEDLING_SOURCE_DIR "/tests/report/fixtures/";
    std::string record = read_file(fixtures + "runs-v1.jsonl", 1 << 20);
    folder.write("runs.jsonl", record.replace(record.find("FOLDER/"), 7, fixtures));
    SweepOptions options = grid("");
    options.axes = {parse_axis("training.epochs=2")};
    const auto resume = [&] { return sweep(fixtures + "job.json", options); };
    EXPECT_EQ(resume().settings.at(0).runs.at(0).curve.size(), 2U);
    EXPECT_EQ(runs, 1);
    folder.write("runs.jsonl", record.replace(record.find('1'), 1, "2"));
    EXPECT_THAT(refusal(resume), HasSubstr("version 2"));
}

TEST_F(Tuning, ASweepRanksDivergenceLastAndSimulatesForAFederationsKey) {
    const SweepResult result =
        sweep(file, {.overrides = {"federation.rounds=2", "training.optimizer=sgd"},
                     .axes = {parse_axis("training.learning_rate=1e30,0.1"),
                              parse_axis("federation.codec=float32,int8")}});
    ASSERT_EQ(result.mode, SweepMode::simulate);
    std::map<std::string, std::uint64_t> bytes;
    for (std::size_t rank = 0; rank < 4; ++rank) {
        EXPECT_EQ(result.settings[rank].failures, rank / 2);
        bytes[result.settings[rank].values[1]] += result.settings[rank].runs[0].bytes;
    }
    EXPECT_LT(bytes["int8"], bytes["float32"]);
}

TEST_F(Tuning, ASweepRefusesBadAxesBeforeItWritesAnything) {
    EXPECT_THAT(parse_axis(R"(k=[1,2], {"a":"],\""} ,x)").values,
                ElementsAre("[1,2]", R"({"a":"],\""})", "x"));
    const std::pair<const char*, const char*> cases[]{
        {"training.epochs", "is not KEY=A,B,C"},
        {"training.epochs=1,,2", "empty value"},
        {"training.epochs=1,1", "a value twice"},
        {"training.epoch=1,2", "did you mean \"epochs\""},
        {"training.batch_size=8,0", "--vary training.batch_size=0"},
        {"model.hidden=4,4x4", "is not a list of widths"},
        {"data.validation.random_fraction=0.1,0.2", "could not be compared"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] {
                        return sweep(file,
                                     {.axes = {parse_axis(one.first)}, .out = folder / "out"});
                    }),
                    HasSubstr(one.second));
    }
    EXPECT_FALSE(folder.has("out"));
}

TEST_F(Tuning, ASweepCutsEachSettingsOwnTestRows) {
    const SweepResult result =
        sweep(file, {.overrides = {"training.epochs=2", "data.test=null", "data.validation=null",
                                   "data.validation.file=" + (folder / "test.csv")},
                     .axes = {parse_axis("data.test.last_fraction=0.1,0.8")},
                     .repeats = 1,
                     .threads = 1});
    for (const SweepSetting& setting : result.settings) {
        EXPECT_EQ(setting.runs[0].validation_loss,
                  train(setting.job, {.threads = 1}).validation->loss);
    }
}

TEST_F(Tuning, BatchNormIsRefusedABatchOfOneValue) {
    const auto with = [&](const std::string& first) {
        return job({"training.batch_size=1", "model.input=[2,1]",
                    "model.layers=[" + first + R"(, {"type": "flatten"},
                        {"type": "dense", "units": 2, "activation": "softmax"}])"});
    };
    EXPECT_THAT(refusal([&] { return with(R"({"type": "flatten"}, {"type": "batch_norm"})"); }),
                HasSubstr("batch_norm of model.layers[1]"));
    EXPECT_NO_THROW(with(R"({"type": "flatten"}, {"type": "batch_norm", "frozen": true})"));
    EXPECT_NO_THROW(with(R"({"type": "batch_norm"})"));
}

TEST_F(Tuning, ADraftIgnoresEveryRowNumberAndTellsPhrasesFromClasses) {
    std::ostringstream numbered("row,a,serial,y\n", std::ios::ate);
    std::ostringstream phrases("review,y\n", std::ios::ate);
    std::ostringstream prices("a,y\n", std::ios::ate);
    for (int row = 0; row < 60; ++row) {
        const char* const label = row < 30 ? ",no\n" : ",yes\n";
        numbered << row << ',' << row % 7 << ',' << row + 900 << label;
        phrases << "visit " << row << label;
        prices << row << ",$" << row % 50 << ".50\n";
    }
    const auto drafted = [&](const std::ostringstream& text) {
        const DraftOptions options{.target = "y", .job_file = file};
        return parse_job(draft_job({folder.write("data.csv", text.str())}, options).text, file);
    };
    EXPECT_THAT(drafted(numbered).data.ignore, ElementsAre("row", "serial"));
    EXPECT_TRUE(drafted(phrases).data.text);
    EXPECT_THAT(refusal([&] { return drafted(prices); }), HasSubstr("50 different targets in 60"));
    EXPECT_THAT(refusal([] { return draft_job({"/dev/null"}, {}); }), HasSubstr("a pipe"));
}

TEST_F(Tuning, ADraftSuitsASortedFileWithGapsAndText) {
    std::string text = "Nr;Name;Size;Soil;Blank;Kind\n";
    for (int row = 0; row < 90; ++row) {
        const std::string size = row == 5 ? "NA" : std::to_string(row / 30 * 4 + row % 3) + ",5";
        const char* const soil = row == 89 ? "peat" : row % 2 == 0 ? "clay" : "sand";
        text += std::to_string(row) + ";plant " + std::to_string(row) + ';' + size + ';' + soil +
                ";;" + std::array{"fern", "moss", "rush"}[row / 30] + '\n';
    }
    const JobDraft draft =
        draft_job({folder.write("my plants.csv", text)}, {.target = "KIND", .job_file = file});
    const Job drafted = parse_job(draft.text, file);
    EXPECT_THAT(drafted.data.ignore, ElementsAre("name", "blank", "nr"));
    EXPECT_THAT(drafted.data.categories,
                ElementsAre(CategoryColumn{"soil", {"clay", "peat", "sand"}}));
    EXPECT_THAT(draft.notes,
                Contains(AllOf(HasSubstr("\"size\""), HasSubstr("data.missing is \"mean\""))));
    EXPECT_THAT(draft.notes, Contains(HasSubstr("line 91: no other row has \"peat\"")));
    EXPECT_GT(drafted.data.test.random_fraction, 0);
    EXPECT_GT(train(drafted, {.threads = 1}).test->accuracy, 0.9);
}

TEST_F(Tuning, ADraftJudgesTheTaskAndTheTestSet) {
    const auto drafted = [&](const std::string& text, const char* target,
                             std::optional<Task> task = {}) {
        const DraftOptions options{.target = target, .task = task, .job_file = file};
        return parse_job(draft_job({folder.write("data.csv", text)}, options).text, file);
    };
    const std::string rows = noisy_rows(1000);
    EXPECT_GT(drafted(rows, "3").data.test.last_fraction, 0);
    EXPECT_EQ(read_rules(drafted(rows, "a")).task, Task::regression);
    EXPECT_EQ(drafted(rows, "a", Task::classification).model.layers.back().units, 100U);
    EXPECT_EQ(drafted(rows + "1,2,\n", "y").data.missing, Missing::drop);
    EXPECT_THAT(refusal([&] { return drafted(rows + "1,2kg,no\n", "y"); }), HasSubstr("line 1002"));
    EXPECT_THAT(refusal([&] { return drafted("a,y\n1,no\n2,no\n", "y"); }),
                HasSubstr("same target"));

    std::string reviews = "review,liked\n";
    for (int row = 0; row < 60; ++row) {
        reviews += "visit " + std::to_string(row) +
                   (row % 2 == 0 ? " was a real treat,1\n" : " was a real bore,0\n");
    }
    EXPECT_EQ(train(drafted(reviews, "liked"), {.threads = 1}).test->accuracy, 1);

    std::string people = "subject,a,y\n";
    for (int row = 0; row < 200; ++row) {
        people += std::to_string(row / 20 + 1) + ',' + std::to_string(row % 7) +
                  (row % 7 > 3 ? ",up\n" : ",down\n");
    }
    const Job by_person = drafted(people, "y");
    EXPECT_THAT(by_person.data.test.values, ElementsAre("9", "10"));
    EXPECT_THAT(by_person.data.validation.values, ElementsAre("7", "8"));
    EXPECT_EQ(by_person.model.input.values(), 1U);
}

}  // namespace
}  // namespace fedling::test
