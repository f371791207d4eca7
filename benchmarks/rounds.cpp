// The cost of a round apart from training: a real leader, and workers that send its model back.

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <numeric>

#include <benchmark/benchmark.h>

#include <fedling/data/arrays.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/federation/uploads.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/transports/tcp.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

/// What the workers share. They all hold the same model, so one copy will do.
struct Commons {
    std::vector<std::byte> summary;
    std::array<std::vector<std::byte>, 4> memory;
};

class EchoWorker final : public StreamHandler, WorkerHost {
public:
    EchoWorker(Stream& stream, const std::string& name, Commons& commons)
        : stream_(stream), commons_(commons), protocol_(name, 0, *this) {
        protocol_.connect();
    }

    std::size_t receive(Bytes input) override {
        protocol_.advance(EventLoop::now());
        protocol_.receive(input);
        return input.size();
    }
    std::size_t transmit(MutableBytes output) override { return protocol_.transmit(output); }
    void closed(LinkEnd /*end*/, const std::string& /*reason*/) override {}

private:
    MutableBytes provide(Use use, std::size_t bytes) noexcept override {
        std::vector<std::byte>& memory = commons_.memory[static_cast<std::size_t>(use)];
        memory.resize(bytes);
        return memory;
    }
    void on_event(WorkerEvent event) noexcept override {
        if (event == WorkerEvent::job_received) protocol_.describe(commons_.summary);
        if (event == WorkerEvent::training_due) {
            protocol_.finish_training(Trainer::State::finished, {.samples = 1});
        }
        if (event == WorkerEvent::ended) stream_.close();
    }

    Stream& stream_;
    Commons& commons_;
    WorkerProtocol protocol_;
};

/// Arguments: parameters, workers. Each iteration is a run, and its time that of the median round.
void round_over_tcp(benchmark::State& state) {
    const auto parameters = static_cast<std::uint32_t>(state.range(0));
    const auto workers = static_cast<std::uint32_t>(state.range(1));
    const std::uint32_t rounds = std::uint64_t{parameters} * workers > 5'000'000 ? 4 : 50;
    const Job job{.model = {.input = {parameters}, .layers = {dense(1, {}, {.bias = false})}},
                  .training = {.loss = Loss::mean_squared_error},
                  .federation = {.workers = workers, .rounds = rounds}};
    const Dataset row = make_dataset(1, std::vector<float>(parameters), std::vector<float>{0});
    Commons commons{.summary = encode_summary({row, {}}, job.model.input, false)};
    TransportRegistry transports;
    register_tcp(transports);

    for ([[maybe_unused]] const auto iteration : state) {
        std::vector<double> times;
        Leader leader(
            job, transports,
            {.listen = {"tcp://127.0.0.1:0"},
             .threads = 1,
             .on_round = [&](const RoundReport& report) { times.push_back(report.seconds); }});
        EventLoop loop;
        std::uint32_t opened = 0;
        const Network network(
            loop, transports, {.connect = std::vector(workers, leader.listening().front())},
            [&](Stream& stream) {
                return std::make_unique<EchoWorker>(stream, std::to_string(opened++), commons);
            });
        const auto crowd = std::async(std::launch::async, [&] { loop.run(); });
        leader.run();
        loop.stop();
        crowd.wait();
        std::adjacent_difference(times.begin(), times.end(), times.begin());
        std::sort(times.begin(), times.end());
        state.SetIterationTime(times[times.size() / 2]);
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["process_peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

/// What a leader does with one update once it has come.
void check_and_fold(benchmark::State& state) {
    std::vector<float> model(state.range(0), 0.5F);
    const std::vector<float> weights(model.size(), 0.25F);
    std::vector<std::int64_t> sums(model.size());
    FedAvg fedavg(Weighting::examples, sums);
    const std::array chosen{Candidate{.rows = limits::rows}};
    fedavg.begin_round(chosen, model);
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(check_weights(weights));
        fedavg.fold({.examples = 1, .weights = weights}, model);
    }
    state.SetItemsProcessed(state.iterations() * state.range(0));
}

BENCHMARK(check_and_fold)->Arg(10'618)->Arg(1'663'370)->Unit(benchmark::kMicrosecond);
BENCHMARK(round_over_tcp)
    ->Args({10'618, 100})
    ->Args({10'618, 1000})
    ->Args({1'663'370, 100})
    ->Iterations(1)
    ->UseManualTime()
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fedling

BENCHMARK_MAIN();
