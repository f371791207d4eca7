// Training samples a second on one core: shuffle, forward, backward and update, on dense random
// input. compare_training.py runs the same workloads in PyTorch, JAX and Keras.

#include <algorithm>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/nn/initialize.hpp>
#include <fedling/nn/trainer.hpp>
#include <fedling/support/arena.hpp>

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
    const std::vector sentiment{
        embedding(10'001, 8), conv1d(32, 3, relu), batch_norm(), max_pool1d(), lstm(32),
        dense(16, relu),      dense(1, sigmoid)};
    const auto with_momentum = [](std::uint32_t batch_size) {
        return TrainingSettings{
            .loss = Loss::binary_cross_entropy, .batch_size = batch_size, .momentum = 0.9F};
    };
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
        {"sentiment", {30}, sentiment, with_momentum(32), 4096},
        {"sentiment", {30}, sentiment, with_momentum(512), 8192},
        {"fedavg-cnn",
         {28, 28, 1},
         {conv2d(32, 5, relu, same), max_pool2d(), conv2d(64, 5, relu, same), max_pool2d(),
          flatten(), dense(512, relu), dense(10, softmax)},
         {.batch_size = 10},
         320},
    };
}

std::uint32_t learnt_parameters(const Architecture& architecture) {
    std::uint32_t count = 0;
    Shape shape = architecture.input;
    for (const Layer& layer : architecture.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        count += sizes.weights + sizes.biases;
        shape = sizes.output;
    }
    return count;
}

[[maybe_unused]] void train(benchmark::State& state, const Workload& workload,
                            const Kernels* kernels) {
    const Architecture architecture{workload.input, workload.layers};
    const Plan plan = *plan_training(architecture, workload.settings, {.kernels = kernels});
    std::vector<float> parameters(plan.parameters);
    initialize_parameters(architecture, 0, parameters);

    Random random(0);
    std::vector<float> features(std::size_t{workload.samples} * plan.inputs);
    const std::uint32_t words = workload.layers.front().vocabulary;
    for (float& feature : features) {
        feature = words > 0 ? static_cast<float>(random.below(words)) : random.uniform() - 0.5F;
    }
    std::vector<std::uint32_t> labels(workload.samples);
    for (std::uint32_t& label : labels) label = random.below(std::max(plan.outputs, 2U));
    const ArraySource samples(features, labels);

    const Arena arena(plan.arena_bytes);
    Trainer trainer(plan, parameters, arena.bytes());
    for ([[maybe_unused]] const auto pass : state) {
        trainer.begin_epoch(samples, random.next());
        if (trainer.advance() != Trainer::State::finished) state.SkipWithError("training diverged");
    }
    state.SetItemsProcessed(state.iterations() * workload.samples);
    state.counters["parameters"] = learnt_parameters(architecture);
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
