// A model's time for one sample at a time on one core, through each API, and its time to load.
// compare_inference.py runs the same models in ONNX Runtime and LiteRT.
//
//     bench_inference [--benchmark_OPTION]... MODEL

#include <cstdio>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/fedling.h>
#include <fedling/data/arrays.hpp>
#include <fedling/nn/predictor.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/arena.hpp>
#include <fedling/support/model_fault.hpp>

#include "c_api/model.hpp"

namespace fedling {
namespace {

const char* model_path = nullptr;

/// The model, and a dense random row for it.
struct Subject {
    Subject() {
        const std::uint32_t words = architecture.layers.front().vocabulary;
        Random random(0);
        for (float& feature : features) {
            feature = words > 0 ? static_cast<float>(random.below(words)) : random.uniform() - 0.5F;
        }
    }

    Model model = Model::load(model_path);
    Architecture architecture = model.contents().model.architecture();
    Plan plan = or_throw(plan_inference(architecture, 1));
    std::vector<float> features = std::vector<float>(plan.inputs);
    std::vector<float> outputs = std::vector<float>(plan.outputs);
};

void predictor(benchmark::State& state) {
    Subject subject;
    const Arena arena(subject.plan.arena_bytes);
    Predictor predictor(subject.plan, subject.model.parameters(), arena.bytes());
    while (state.KeepRunning()) predictor.predict(subject.features, subject.outputs);
}

void c_predict(benchmark::State& state) {
    Subject subject;
    const fedling_model model =
        c_api::model_of(subject.architecture, subject.model.parameters().data(), {});
    const Arena memory(fedling_predictor_bytes(&model));
    fedling_predictor* predictor = nullptr;
    fedling_status status =
        fedling_predictor_init(&predictor, &model, memory.bytes().data(), memory.bytes().size());
    while (status == FEDLING_OK && state.KeepRunning()) {
        status = fedling_predict(predictor, subject.features.data(), subject.plan.inputs,
                                 subject.outputs.data(), subject.plan.outputs);
    }
    if (status != FEDLING_OK) state.SkipWithError("the C API refused the model or the row");
}

/// It checks the row, plans and allocates on each call.
void model_predict(benchmark::State& state) {
    const Subject subject;
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(subject.model.predict(make_dataset(1, subject.features)));
    }
}

void load(benchmark::State& state) {
    while (state.KeepRunning()) benchmark::DoNotOptimize(Model::load(model_path));
}

BENCHMARK(predictor);
BENCHMARK(c_predict);
BENCHMARK(model_predict);
BENCHMARK(load);

}  // namespace
}  // namespace fedling

int main(int argc, char** argv) try {
    benchmark::Initialize(&argc, argv);
    if (argc != 2) throw fedling::InputError({.cause = "usage: bench_inference MODEL"});
    fedling::model_path = argv[1];
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
