// The cost of a round apart from training: a real leader, and in a second process real workers that
// send its model back unchanged. Prints one line of JSON.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <deque>
#include <fstream>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include <fedling/data/arrays.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/support/text.hpp>
#include <fedling/transports/tcp.hpp>

#include "runtime/buffer.hpp"
#include "runtime/schema_bytes.hpp"
#include "runtime/worker_stream.hpp"

namespace fedling {
namespace {

constexpr const char* usage =
    "usage: bench_fleet kmnist-cnn|mnist-cnn WORKERS ROUNDS [--keys] [--out DIR]";

/// With 10,618 and 1,663,370 parameters.
JobModel model_named(const std::string& name) {
    using enum Activation;
    if (name == "kmnist-cnn") {
        return {{28, 28, 1},
                {conv2d(6, 3, relu, {.bias = false}), max_pool2d(2),
                 conv2d(6, 3, relu, {.bias = false}), max_pool2d(2), flatten(),
                 dense(64, relu, {.bias = false}), dense(10, softmax, {.bias = false})}};
    }
    if (name != "mnist-cnn") throw InputError({.cause = usage});
    return {{28, 28, 1},
            {conv2d(32, 5, relu, {.padding = Padding::same}), max_pool2d(2),
             conv2d(64, 5, relu, {.padding = Padding::same}), max_pool2d(2), flatten(),
             dense(512, relu), dense(10, softmax)}};
}

/// It has a model and a network of its own, and shares only the loop.
class EchoWorker final : WorkerHost {
public:
    EchoWorker(EventLoop& loop, const TransportRegistry& transports, NetworkOptions options,
               const std::string& name, Bytes summary)
        : summary_(summary),
          protocol_(name, 0, *this),
          network_(loop, transports, std::move(options), stream_.acceptor()) {}

    void advance(Instant now) {
        protocol_.advance(now);
        stream_.serve();
    }

private:
    MutableBytes provide(Use use, std::size_t bytes) noexcept override {
        return memory_[use].resize(bytes);
    }
    void on_event(WorkerEvent event) noexcept override {
        if (event == WorkerEvent::job_received) protocol_.describe(summary_);
        if (event == WorkerEvent::training_due) {
            protocol_.finish_training(Trainer::State::finished, {.samples = 1});
        }
    }

    Bytes summary_;
    std::map<Use, Buffer> memory_;
    WorkerProtocol protocol_;
    WorkerStream stream_{protocol_, [] {}};
    Network network_;
};

[[noreturn]] void run_workers(const Job& job, const TransportRegistry& transports,
                              const std::string& url, const std::optional<Key>& fleet) {
    const Dataset row =
        make_dataset(1, std::vector<float>(job.model.input.values()), std::vector<std::int64_t>{0});
    const auto summary = encode_summary({row, {}}, job.model.input, false);
    EventLoop loop;
    std::deque<EchoWorker> workers;
    for (std::uint32_t index = 0; index < job.federation.workers; ++index) {
        const std::string name = fmt::format("worker-{}", index);
        NetworkOptions options{.connect = {url}};
        if (fleet) options.key = fleet->for_worker(name);
        workers.emplace_back(loop, transports, std::move(options), name, summary);
    }
    const pid_t leader = ::getppid();
    Timer timer(loop, [&] {
        if (::getppid() != leader) loop.stop();
        for (EchoWorker& worker : workers) worker.advance(EventLoop::now());
        timer.set(EventLoop::now() + 2500);
    });
    timer.set(0);
    loop.run();
    std::_Exit(0);
}

double cpu_seconds(pid_t process) {
    clockid_t clock{};
    timespec time{};
    ::clock_getcpuclockid(process, &clock);
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Unlike `getrusage`, this leaves out whatever the process was before `exec`.
double peak_mebibytes() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes / 1024;
}

/// Of a clock that was read after each round. Round 1, with the joining, is thus left out.
double median_step(std::vector<double> readings) {
    std::adjacent_difference(readings.begin(), readings.end(), readings.begin());
    std::sort(readings.begin() + 1, readings.end());
    return readings[(readings.size() + 1) / 2];
}

void time_rounds(const std::vector<std::string>& arguments) {
    if (arguments.size() < 3) throw InputError({.cause = usage});
    const Job job{.model = model_named(arguments[0]),
                  .data = {.classes = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}},
                  .federation = {.workers = parse_count(arguments[1]).value_or(0),
                                 .rounds = std::max(parse_count(arguments[2]).value_or(0), 2U),
                                 .quorum = 1}};
    LeaderOptions options{.listen = {"tcp://127.0.0.1:0"}, .threads = 1};
    for (auto word = arguments.begin() + 3; word != arguments.end(); ++word) {
        if (*word == "--keys") {
            options.key = Key::new_fleet();
        } else if (*word == "--out" && word + 1 != arguments.end()) {
            options.out = *++word;
        } else {
            throw InputError({.cause = usage});
        }
    }
    pid_t workers = 0;
    std::vector<double> wall;
    std::vector<double> leader_cpu;
    std::vector<double> both_cpu;
    options.on_round = [&](const RoundReport& report) {
        wall.push_back(report.seconds);
        leader_cpu.push_back(cpu_seconds(0));
        both_cpu.push_back(leader_cpu.back() + cpu_seconds(workers));
    };
    TransportRegistry transports;
    register_tcp(transports);
    Leader leader(job, transports, options);
    workers = ::fork();
    if (workers < 0) throw RunError({.cause = "cannot start the workers' process"});
    if (workers == 0) run_workers(job, transports, leader.listening().front(), options.key);

    const TrainResult result = leader.run();
    ::kill(workers, SIGKILL);
    ::waitpid(workers, nullptr, 0);
    const Record line{{"parameters", result.model.parameters().size()},
                      {"workers", job.federation.workers},
                      {"round_seconds", median_step(wall)},
                      {"round_cpu_seconds", median_step(both_cpu)},
                      {"leader_cpu_seconds", median_step(leader_cpu)},
                      {"leader_peak_mib", peak_mebibytes()}};
    std::puts(line.json().c_str());
}

}  // namespace
}  // namespace fedling

int main(int argc, char** argv) try {
    fedling::time_rounds({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
