// The commands simulate, leader and worker, each in a process of its own.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <thread>

#include <gmock/gmock.h>

#include <fedling/runtime/model.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>

#include "helpers/program.hpp"
#include "transports/pty_relay.hpp"

namespace fedling::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* digits = FEDLING_SOURCE_DIR "/examples/data/digits.csv";

Words operator+(Words left, const Words& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Words rounds(std::size_t count) {
    return {"--set", "federation.rounds=" + std::to_string(count)};
}

/// The URL that a program has said it listens on.
std::string url_of(Program& program) {
    const std::string log = program.wait_for("listening on ");
    const std::size_t start = log.find("tcp://", log.find("listening on "));
    return log.substr(start, log.find('\n', start) - start);
}

class Processes : public ::testing::Test {
protected:
    Processes() {
        Random random(3);
        std::string table = "a,b,label\n";
        for (std::uint32_t row = 0; row < 60; ++row) {
            table += std::to_string(random.below(20) + 10 * (row % 3)) + ',' +
                     std::to_string(random.below(9)) + ',' + std::to_string(row % 3) + '\n';
        }
        rows = directory.write("rows.csv", table);
        job = directory.write("job.json", R"({
            "model": {"input": [2], "layers": [
                {"type": "dense", "units": 200, "activation": "tanh"},
                {"type": "dense", "units": 3, "activation": "softmax"}]},
            "data": {"train": {"file": "rows.csv"}, "test": {"last_fraction": 0.2},
                     "standardize": true},
            "federation": {"workers": 2, "rounds": 3}})");
    }

    [[nodiscard]] Words leader(const std::string& url = "tcp://127.0.0.1:0") const {
        return {"leader", job, "--out", directory / "run", "--threads", "1", "--listen", url};
    }

    [[nodiscard]] Words worker(int index, const std::string& url,
                               const std::string& mode = "--connect") const {
        const std::string shard = std::to_string(index) + "/" + std::to_string(worker_count);
        return {"worker", mode, url, "--data", rows, "--shard", shard, "--threads", "1"};
    }

    void start_workers(const std::string& url) {
        for (int index = 0; index < worker_count; ++index) workers.emplace_back(worker(index, url));
    }

    /// Waits for all to end well, with the model that `simulate` makes.
    void expect_same_as_simulation(Program& leading, const Words& changes = {}) {
        const Outcome led = leading.wait();
        ASSERT_EQ(led.status, 0) << led.errors;
        for (; !workers.empty(); workers.pop_front()) {
            const Outcome worked = workers.front().wait();
            EXPECT_EQ(worked.status, 0) << worked.errors;
        }
        const Words simulate{"simulate", job, "--out", directory / "sim", "--overwrite"};
        ASSERT_EQ(run_program(simulate + changes).status, 0);
        EXPECT_TRUE(directory.read("run/model.safetensors") ==
                    directory.read("sim/model.safetensors"));
    }

    [[nodiscard]] std::size_t rounds_logged() const {
        if (!directory.has("run/metrics.jsonl")) return 0;
        const std::string lines = directory.read("run/metrics.jsonl");
        return std::count(lines.begin(), lines.end(), '\n');
    }

    /// The arguments that give a program the key of `name`, or of the fleet.
    [[nodiscard]] Words key(const std::string& name = "fleet") const {
        const std::string file = directory / (name + ".key");
        if (directory.has(name + ".key")) return {"--key", file};
        Words keygen{"keygen", "--out", file};
        if (name != "fleet") keygen = keygen + Words{"--fleet", key()[1], "--name", name};
        EXPECT_EQ(run_program(keygen).status, 0);
        return {"--key", file};
    }

    /// How many pairs of the final model's weights are to be seen in `capture`.
    [[nodiscard]] int weights_in(const std::string& capture) const {
        const Model model = Model::load(directory / "run");
        const std::string_view weights = text_of(std::as_bytes(model.parameters()));
        int found = 0;
        for (std::size_t offset = 0; offset + 8 <= weights.size(); offset += 8) {
            found += capture.find(weights.substr(offset, 8)) == std::string::npos ? 0 : 1;
        }
        return found;
    }

    TempDir directory;
    std::string rows;
    std::string job;
    int worker_count = 2;
    std::deque<Program> workers;
};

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
        if (random.below(5) != 0) leading.wait_for(" of 2 workers, loss");
        std::this_thread::sleep_for(std::chrono::microseconds(random.below(20'000)));
        leading.kill();
        ASSERT_EQ(leading.wait().status, 128 + SIGKILL);
    }
    Program leading(command + rounds(total));
    expect_same_as_simulation(leading, rounds(total));
    EXPECT_EQ(rounds_logged(), total);
    const std::filesystem::directory_iterator files(directory / "run");
    EXPECT_EQ(std::distance(begin(files), end(files)), 4);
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
        {worker(0, url) + Words{"--out", rows}, "already exists"},
        {worker(0, url) + Words{"--out", directory / "none/model"}, "directory"},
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
