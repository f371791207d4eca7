// Training samples a second on one core: shuffle, forward, backward and update, on dense random
// input. compare_training.py runs the same workloads in PyTorch, JAX and Keras.

#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/nn/initialize.hpp>
#include <fedling/nn/trainer.hpp>

namespace {

using namespace fedling;
using enum Activation;

struct Workload {
    std::string name;
    Shape input;
    std::vector<Layer> layers;
    TrainingSettings settings;
    std::uint32_t samples;  ///< In one timed pass.
};

std::vector<Workload> workloads() {
    const std::vector mnist_mlp{dense(200, relu), dense(200, relu), dense(10, softmax)};
    const Layer small_conv = conv2d(6, 3, relu, {.bias = false});
    const ConvOptions same{.padding = Padding::same};
    return {
        {"sensor-mlp",
         {2},
         {dense(2, relu), dense(20, relu), dense(20, relu), dense(10, softmax)},
         {.batch_size = 64},
         32'768},
        {"feature-mlp", {75}, {dense(20, relu), dense(3, softmax)}, {.batch_size = 1}, 1024},
        {"mnist-mlp", {784}, mnist_mlp, {.batch_size = 10}, 5120},
        {"mnist-mlp", {784}, mnist_mlp, {.batch_size = 128}, 5120},
        {"kmnist-cnn",
         {28, 28, 1},
         {small_conv, max_pool2d(), small_conv, max_pool2d(), flatten(), dense(64, relu),
          dense(10, softmax)},
         {.optimizer = Optimizer::adam, .learning_rate = 0.001F, .batch_size = 32},
         4096},
        {"fedavg-cnn",
         {28, 28, 1},
         {conv2d(32, 5, relu, same), max_pool2d(), conv2d(64, 5, relu, same), max_pool2d(),
          flatten(), dense(512, relu), dense(10, softmax)},
         {.batch_size = 10},
         320},
    };
}

[[maybe_unused]] void train(benchmark::State& state, const Workload& workload,
                            const Kernels* kernels) {
    const Architecture architecture{workload.input, workload.layers};
    const Plan plan = *plan_training(architecture, workload.settings, {.kernels = kernels});
    std::vector<float> parameters(plan.parameters);
    initialize_parameters(architecture, 0, parameters);

    Random random(0);
    std::vector<float> features(std::size_t{workload.samples} * plan.inputs);
    for (float& feature : features) feature = random.uniform() - 0.5F;
    std::vector<std::uint32_t> labels(workload.samples);
    for (std::uint32_t& label : labels) label = random.below(plan.outputs);
    const ArraySource samples(features, labels);

    std::vector<std::byte> arena(plan.arena_bytes);
    Trainer trainer(plan, parameters, arena);
    for ([[maybe_unused]] const auto pass : state) {
        trainer.begin_epoch(samples, random.next());
        if (trainer.advance() != Trainer::State::finished) state.SkipWithError("training diverged");
    }
    state.SetItemsProcessed(state.iterations() * workload.samples);
    state.counters["parameters"] = plan.parameters;
}

}  // namespace

int main(int argc, char** argv) {
    for (std::size_t rank = 0; const Kernels* kernels = supported_kernels(rank); ++rank) {
        for (const Workload& workload : workloads()) {
            [[maybe_unused]] const std::string name =
                workload.name + "/" + std::to_string(workload.settings.batch_size) + "/" +
                (rank == 0 ? "default" : std::string(name_of(*kernels)));
#ifndef __clang_analyzer__  // It takes the benchmark, which the library owns, for a leak.
            benchmark::RegisterBenchmark(name.c_str(), train, workload, kernels)
                ->Unit(benchmark::kMillisecond)
                ->UseRealTime();
#endif
        }
    }
    benchmark::AddCustomContext("kernels", std::string(name_of(*supported_kernels())));
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
    benchmark::RunSpecifiedBenchmarks();
}
