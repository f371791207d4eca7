// A leader's arithmetic for each update. bench_fleet times whole rounds.

#include <array>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/federation/strategies.hpp>
#include <fedling/federation/uploads.hpp>

namespace fedling {
namespace {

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

}  // namespace
}  // namespace fedling

BENCHMARK_MAIN();
