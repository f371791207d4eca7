#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include <fedling/runtime/model.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>

#include "helpers/program.hpp"

/// A small job, and the commands that run it with each end in a process of its own.
namespace fedling::test {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

inline Words rounds(std::size_t count) {
    return {"--set", "federation.rounds=" + std::to_string(count)};
}

/// The URL that a program has said it listens on.
inline std::string url_of(Program& program) {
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

}  // namespace fedling::test
