#include "ble/room.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>

#include <fedling/runtime/key.hpp>

namespace fedling::test {
namespace {

constexpr const char* kmnist_cnn = R"({"input": [28, 28, 1], "layers": [
    {"type": "conv2d", "filters": 6, "kernel": 3, "activation": "relu", "bias": false},
    {"type": "max_pool2d", "size": 2},
    {"type": "conv2d", "filters": 6, "kernel": 3, "activation": "relu", "bias": false},
    {"type": "max_pool2d", "size": 2},
    {"type": "flatten"},
    {"type": "dense", "units": 64, "activation": "relu", "bias": false},
    {"type": "dense", "units": 10, "activation": "softmax", "bias": false}]})";
constexpr const char* tiny_model =
    R"({"input": [30], "layers": [{"type": "dense", "units": 10, "activation": "softmax"}]})";

/// The tests are about moving weights, so noise will do for data.
std::string noise(int rows, int columns) {
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
    std::string text;
    for (int column = 0; column < columns; ++column) text += "x" + std::to_string(column) + ",";
    text += "label\n";
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
            text += std::to_string(random() % 10) + ",";
        text += std::to_string(row % 10) + "\n";
    }
    return text;
}

std::string ask_adapter(int adapter, const std::string& method) {
    return "dbus-send --system --print-reply --dest=org.bluez /org/bluez/hci" +
           std::to_string(adapter) + " org.freedesktop.DBus.Properties." + method +
           " string:org.bluez.Adapter1 string:Powered";
}

}  // namespace

void Room::SetUp() {
    ASSERT_NE(std::getenv("FEDLING_VM"), nullptr) << "run this with ctest -L ble";
    for (const auto& adapter : std::filesystem::directory_iterator("/var/lib/bluetooth")) {
        std::filesystem::remove_all(adapter);
    }
}

void Room::TearDown() {
    if (!HasFailure()) return;
    const auto show = [](Program& program) { std::cout << "----\n" << program.wait_for(""); };
    for (std::optional<Program>* program : {&radio, &daemon, &leader}) {
        if (*program) show(**program);
    }
    for (Program& worker : workers) show(worker);
}

Outcome Room::shell(const std::string& command) {
    return Program("/bin/sh", {"-c", command}).wait(vm_patience);
}

void Room::start_radio(int adapters) {
    adapters_ = adapters;
    radio.emplace("/usr/bin/python3",
                  std::vector<std::string>{"-IS", FEDLING_SOURCE_DIR "/tests/ble/vm/radio.py",
                                           std::to_string(adapters), folder / "orders"});
    radio->wait_for("ready", vm_patience);
}

void Room::start_bluetoothd(const std::string& gatt) {
    const std::string settings =
        gatt.empty() ? "/etc/bluetooth/main.conf" : folder.write("main.conf", "[GATT]\n" + gatt);
    daemon.emplace("/usr/libexec/bluetooth/bluetoothd",
                   std::vector<std::string>{"--nodetach", "--configfile=" + settings});
    daemon->wait_for("management interface", vm_patience);
    for (int adapter = 0; adapter < adapters_; ++adapter) {
        shell("until " + ask_adapter(adapter, "Get") + " 2>&1 | grep true; do sleep 0.3; done");
    }
}

void Room::stop_bluetoothd() {
    daemon->kill(SIGTERM);
    daemon->wait(vm_patience);
}

void Room::order(const std::string& line) {
    std::ofstream(folder / "orders") << line << '\n';
    radio->wait_for(line, vm_patience);
}

void Room::power(int adapter, bool on) {
    const Outcome outcome =
        shell(ask_adapter(adapter, "Set") + " variant:boolean:" + (on ? "true" : "false"));
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

void Room::prepare(Size size, int count, int rounds) {
    worker_count_ = count;
    folder.write("data.csv", noise(10 * count, size == Size::tiny ? 30 : 28 * 28));
    // With a full quorum, a slow machine can delay a round but cannot change who is in it.
    folder.write("job.json", std::string(R"({"seed": 1, "model": )") +
                                 (size == Size::tiny ? tiny_model : kmnist_cnn) + R"(,
        "data": {"train": {"file": "data.csv"}, "target": "label", "divide_by": 10},
        "training": {"loss": "cross_entropy", "optimizer": "sgd", "learning_rate": 0.1},
        "federation": {"quorum": 1, "workers": )" +
                                 std::to_string(count) + R"(, "rounds": )" +
                                 std::to_string(rounds) + "}}");
    const Key fleet = Key::new_fleet();
    fleet.save(folder / "fleet.key");
    for (int index = 0; index < count; ++index) {
        const std::string name = "worker-" + std::to_string(index);
        fleet.for_worker(name).save(folder / (name + ".key"));
    }
}

Program& Room::start_leader(const std::string& how, const std::string& url) {
    return leader.emplace(std::vector<std::string>{"leader", folder / "job.json", "--out",
                                                   folder / run_, "--key", folder / "fleet.key",
                                                   how, url});
}

Program& Room::start_worker(int index, const std::string& how, const std::string& url) {
    const std::string number = std::to_string(index);
    return workers.emplace_back(std::vector<std::string>{
        "worker", "--data", folder / "data.csv", "--shard",
        number + "/" + std::to_string(worker_count_), "--key",
        folder / ("worker-" + number + ".key"), "--out", folder / (run_ + number), how, url});
}

void Room::start_workers() {
    for (int index = 0; index < worker_count_; ++index) {
        start_worker(index, "--listen", "ble://?adapter=hci" + std::to_string(index + 1));
    }
}

std::string Room::finish_run() {
    const Outcome outcome = leader->wait(vm_patience);
    EXPECT_EQ(outcome.status, 0);
    for (Program& worker : workers) EXPECT_EQ(worker.wait(vm_patience).status, 0);
    return outcome.errors;
}

std::string Room::expect_same_model_as_over_tcp() {
    std::string log = finish_run();
    std::cout << log;
    if (HasFailure()) return log;
    run_ = "tcp";
    workers.clear();
    start_leader("--listen", "tcp://127.0.0.1:7070");
    for (int index = 0; index < worker_count_; ++index) {
        start_worker(index, "--connect", "tcp://127.0.0.1:7070");
    }
    finish_run();
    const auto expect_same = [&](const std::string& file) {
        EXPECT_GT(folder.read("ble" + file).size(), 1000U);
        EXPECT_TRUE(folder.read("ble" + file) == folder.read("tcp" + file)) << file;
    };
    expect_same("/model.safetensors");
    for (int index = 0; index < worker_count_; ++index) expect_same(std::to_string(index));
    return log;
}

}  // namespace fedling::test
