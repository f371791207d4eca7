// The commands simulate, leader and worker, each in a process of its own.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include <fedling/runtime/model.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>

#include "federation/processes.hpp"
#include "transports/pty_relay.hpp"

namespace fedling::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* digits = FEDLING_SOURCE_DIR "/examples/data/digits.csv";

TEST_F(Processes, EveryStrategyAndAScheduleGiveTheModelOfSimulate) {
    worker_count = 3;
    std::set<std::string> models;
    for (const std::string setting :
         {"federation.strategy=fedavg", "training.schedule=cosine", "federation.strategy=fedprox",
          "federation.strategy=median", "federation.strategy=norm_clipping"}) {
        const Words changes{
            "--set", setting, "--set", "federation.workers=3", "--set", "training.batch_size=4"};
        Program leading(leader() + changes + Words{"--overwrite"});
        start_workers(url_of(leading));
        expect_same_as_simulation(leading, changes);
        EXPECT_TRUE(models.insert(directory.read("run/model.safetensors")).second) << setting;
    }
}

TEST_F(Processes, AServerOptimizersStateSurvivesAResume) {
    for (const std::size_t count : {2, 5}) {
        const Words changes = rounds(count) + Words{"--set", "federation.strategy=fedadam"};
        Program leading(leader() + changes);
        start_workers(url_of(leading));
        expect_same_as_simulation(leading, changes);
    }
}

TEST_F(Processes, NoOutputReplacesAnInput) {
    const std::string shared = directory / "shared";
    ASSERT_EQ(run_program({"simulate", job, "--out", shared}).status, 0);
    const Words working = worker(0, "tcp://127.0.0.1:1");
    for (const Words& command :
         {Words{"finetune", shared, "--data", rows, "--out", shared},
          Words{"finetune", shared + "/model.safetensors", "--data", rows, "--out", shared},
          working + Words{"--out", rows}, working + Words{"--out", shared}}) {
        EXPECT_EQ(run_program(command + Words{"--overwrite"}).status, 2);
    }
    EXPECT_TRUE(directory.has("shared/model.safetensors"));
}

TEST_F(Processes, ATestRowThatOverflowsIsNamed) {
    const std::string test = directory.write("test.csv", "a,b,label\n1,2,0\n3e38,3e38,1\n");
    const Words changes{job,
                        "--set",
                        "data.test={\"file\":\"" + test + "\"}",
                        "--set",
                        "data.standardize=false",
                        "--set",
                        "data.divide_by=0.5",
                        "--out",
                        directory / "run",
                        "--overwrite"};
    for (const char* command : {"train", "simulate"}) {
        const Outcome outcome = run_program(Words{command} + changes);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.errors, HasSubstr("test.csv: line 3: makes the model overflow"));
    }
}

TEST_F(Processes, FineTuningImprovesAFinalModelAndKeepsItsSchema) {
    ASSERT_EQ(run_program({"simulate", job, "--out", directory / "shared"}).status, 0);
    const std::string own = directory.write("own.csv", "b,a,label\n1,5,2\n2,6,2\n1,30,0\n2,31,0\n");
    const Words finetune{"finetune", directory / "shared", "--data", own,
                         "--out",    directory / "own"};
    EXPECT_THAT(run_program(finetune + Words{"--set", "model.input=[3]"}).errors,
                HasSubstr("cannot be changed"));
    const Outcome outcome = run_program(finetune + Words{"--set", "training.epochs=200"});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;

    const Model shared = Model::load(directory / "shared");
    const Model tuned = Model::load(directory / "own");
    EXPECT_EQ(tuned.schema(), shared.schema());
    EXPECT_LT(*shared.evaluate(shared.read({own})).accuracy, 1);
    EXPECT_EQ(*tuned.evaluate(tuned.read({own})).accuracy, 1);
}

TEST_F(Processes, OverTcpMakeTheModelOfTheSimulation) {
    job = FEDLING_SOURCE_DIR "/examples/jobs/digits.json";
    rows = digits;
    worker_count = 3;
    Program leading(leader() + rounds(2));
    start_workers(url_of(leading));
    expect_same_as_simulation(leading, rounds(2));
    EXPECT_THAT(directory.read("run/summary.json"),
                AllOf(HasSubstr(R"("train_examples": 1438)"), HasSubstr(R"("rounds": 2)"),
                      HasSubstr("test_accuracy"), HasSubstr("bytes_up"), HasSubstr("bytes_down")));
}

TEST_F(Processes, SurviveFiftyKillsOfTheLeader) {
    // The leader dials, since workers that dialled would soon back off for seconds at a time.
    Words command = leader();
    for (const int index : {0, 1}) {
        Program& listening = workers.emplace_back(worker(index, "tcp://127.0.0.1:0", "--listen"));
        command = command + Words{"--connect", url_of(listening)};
    }
    Random random(1);
    std::size_t total = 0;
    for (int kills = 0; kills < 50; ++kills) {
        total = std::max(total, rounds_logged() + 200);  // The run must outlast the kills.
        Program leading(command + rounds(total));
        // A few strike as it starts, and the rest in the thick of the rounds.
        if (random.below(5) != 0) leading.wait_for(" of 2 workers)");
        std::this_thread::sleep_for(std::chrono::microseconds(random.below(20'000)));
        leading.kill();
        ASSERT_EQ(leading.wait().status, 128 + SIGKILL);
    }
    Program leading(command + rounds(total));
    expect_same_as_simulation(leading, rounds(total));
    EXPECT_EQ(rounds_logged(), total);
    Words files;
    for (const auto& file : std::filesystem::directory_iterator(directory / "run")) {
        files.push_back(file.path().filename());
    }
    EXPECT_THAT(files, testing::UnorderedElementsAre("checkpoint.bin", "job_as_run.json",
                                                     "metrics.jsonl", "model.safetensors",
                                                     "report.html", "summary.json", "workers.csv"));
}

TEST_F(Processes, ResumeOnlyTheSameJobAndKeepTheCheckpointOnAFullDisk) {
    Program first(leader());
    const std::string url = url_of(first);
    start_workers(url);
    expect_same_as_simulation(first);

    const std::pair<Words, const char*> refused[] = {
        {{}, "has finished its 3 rounds"},
        {rounds(2), "differs in federation.rounds"},
        {rounds(5) + Words{"--set", "training.batch_size=2"}, "differs in training.batch_size"}};
    for (const auto& [changes, cause] : refused) {
        const Outcome outcome = run_program(leader() + changes);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
        EXPECT_TRUE(directory.has("run/summary.json"));
    }

    // No file may grow past 4 KiB, so the next checkpoint breaks off in the middle.
    const std::string checkpoint = directory.read("run/checkpoint.bin");
    start_workers(url);
    const Words cramp{"-c", R"(trap '' XFSZ; ulimit -f 8; exec "$0" "$@")", FEDLING_PROGRAM_PATH};
    const Outcome cramped = Program("/bin/sh", cramp + leader(url) + rounds(5)).wait();
    EXPECT_EQ(cramped.status, 1);
    EXPECT_THAT(cramped.errors, HasSubstr("checkpoint.bin"));
    EXPECT_TRUE(directory.read("run/checkpoint.bin") == checkpoint);

    Program last(leader(url) + rounds(5));
    expect_same_as_simulation(last, rounds(5));
    EXPECT_EQ(rounds_logged(), 5U);
}

TEST_F(Processes, StopCleanlyOnCtrlCAndGiveUpWhenTheOtherSideIsGone) {
    const Words endless = rounds(1'000'000) + Words{"--set", "federation.abandon_after=1", "--set",
                                                    "federation.worker_timeout=2"};
    Program first(leader() + endless);
    const std::string url = url_of(first);
    start_workers(url);
    first.wait_for("round 2/");
    workers[1].kill(SIGINT);
    EXPECT_THAT(workers[1].wait().errors, HasSubstr("it was stopped"));
    first.wait_for("1 of 1 worker");
    first.kill(SIGINT);
    const Outcome stopped = first.wait();
    EXPECT_EQ(stopped.status, 1);
    EXPECT_THAT(stopped.errors, HasSubstr("run the same command again to resume"));
    const Outcome orphan = workers[0].wait();
    EXPECT_EQ(orphan.status, 1);
    EXPECT_THAT(orphan.errors, HasSubstr("the leader has been gone for 1 s"));

    const std::string checkpoint = directory.read("run/checkpoint.bin");
    const Outcome deserted = run_program(leader(url) + endless);
    EXPECT_EQ(deserted.status, 1);
    EXPECT_THAT(deserted.errors, AllOf(HasSubstr("resuming after"), HasSubstr("workers are gone")));
    EXPECT_TRUE(directory.read("run/checkpoint.bin") == checkpoint);
    EXPECT_FALSE(directory.has("run/model.safetensors"));
}

TEST_F(Processes, TrainOverTcpAndANoisySerialLineInTheSameRounds) {
    const PtyRelay cable(directory, {.drop = 2e-4F, .flip = 2e-4F, .insert = 2e-4F});
    Program leading(leader() + Words{"--connect", cable.url(0)});
    workers.emplace_back(worker(0, url_of(leading)));
    workers.emplace_back(worker(1, cable.url(1)));
    expect_same_as_simulation(leading);
    EXPECT_GT(cable.fault_count(), 5U);
    EXPECT_GT(weights_in(cable.capture()), 400);
    // The last column counts retransmissions.
    EXPECT_THAT(directory.read("run/workers.csv"),
                testing::ContainsRegex("worker-0,tcp:[^\n]*,0\nworker-1,[^\n]*,[1-9][0-9]*\n"));
}

TEST_F(Processes, WithKeysShowNoWeightsAndAdmitNoStranger) {
    const PtyRelay cable(directory);
    const Words revoked = key("thief");
    ASSERT_EQ(run_program({"keygen", "--fleet", key()[1], "--revoke", "thief"}).status, 0);
    const std::string foreign = directory / "foreign.key";
    ASSERT_EQ(run_program({"keygen", "--out", directory / "other.key"}).status, 0);
    ASSERT_EQ(run_program({"keygen", "--out", foreign, "--fleet", directory / "other.key", "--name",
                           "worker-0"})
                  .status,
              0);

    Program leading(leader() + key() + Words{"--connect", cable.url(0)});
    const std::string url = url_of(leading);
    const std::pair<Words, const char*> strangers[] = {
        {{}, "key"},
        {{"--key", foreign}, "key"},
        {revoked, "revoked"},
        {key("worker-1") + Words{"--name", "worker-0"}, "is the key of \"worker-1\""}};
    for (const auto& [arguments, cause] : strangers) {
        const Outcome outcome = run_program(worker(0, url) + arguments);
        EXPECT_NE(outcome.status, 0);
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
    }
    workers.emplace_back(worker(0, url) + key("worker-0"));
    workers.emplace_back(worker(1, cable.url(1)) + key("worker-1"));
    expect_same_as_simulation(leading);
    EXPECT_GT(cable.capture().size(), 30'000U);
    EXPECT_EQ(weights_in(cable.capture()), 0);
}

TEST_F(Processes, RefuseBadArgumentsAtOnce) {
    const std::string url = "tcp://127.0.0.1:1";
    const std::pair<Words, const char*> cases[] = {
        {{"leader", job, "--out", directory / "run"}, "--listen"},
        {{"worker", "--data", rows}, "--connect"},
        {{"worker", "--connect", url, "--data", directory / "none.csv"}, "does not exist"},
        {worker(0, url) + Words{"--name", std::string(65, 'n')}, "longer than 64"},
        {worker(0, url) + Words{"--out", job}, "already exists"},
        {worker(0, url) + Words{"--out", job + "/model"}, "directory cannot be made"},
        {worker(0, url) + Words{"--held-out", job, "--out", job, "--overwrite"}, "inputs"},
        {worker(2, url), "is not a shard"}};
    for (const auto& [arguments, cause] : cases) {
        const Outcome outcome = run_program(arguments);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
    }
}

#ifdef FEDLING_EXAMPLE_LEADER
TEST_F(Processes, OfTheExamplesLearnTheDigits) {
    Program leading(FEDLING_EXAMPLE_LEADER,
                    {"tcp://127.0.0.1:0", directory / "digits.safetensors"});
    for (const char* shard : {"0/2", "1/2"}) {
        workers.emplace_back(FEDLING_EXAMPLE_WORKER, Words{url_of(leading), digits, shard});
    }
    EXPECT_EQ(leading.wait().status, 0);
    const std::string output = workers[0].wait().output;
    const std::string_view label = "held-out accuracy ";
    ASSERT_THAT(output, HasSubstr(label));
    EXPECT_GT(std::stod(output.substr(output.find(label) + label.size())), 85);
    EXPECT_TRUE(directory.has("digits.safetensors"));
}
#endif

}  // namespace
}  // namespace fedling::test
