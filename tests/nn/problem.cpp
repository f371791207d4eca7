#include "nn/problem.hpp"

#include <stdexcept>
#include <utility>

#include <fedling/nn/initialize.hpp>

namespace fedling::test {

std::vector<const Kernels*> all_kernels() {
    std::vector<const Kernels*> all;
    while (const Kernels* kernels = supported_kernels(all.size())) all.push_back(kernels);
    return all;
}

std::vector<std::byte> poisoned_arena(const Plan& plan) {
    return {plan.arena_bytes, std::byte{0xFF}};
}

Problem::Problem(Shape input_shape, std::vector<Layer> model_layers, Loss loss,
                 std::uint32_t sample_count, std::uint64_t seed)
    : input(input_shape),
      layers(std::move(model_layers)),
      settings{.loss = loss, .batch_size = sample_count},
      rows(sample_count) {
    const ModelSizes sizes = *measure(architecture());
    Random random(seed);
    parameters.resize(sizes.parameters);
    initialize_parameters(architecture(), seed, parameters);
    for (float& parameter : parameters)
        parameter += 0.1F * (random.uniform() - 0.4F);  // Biases too.
    features.resize(std::size_t{rows} * input.values());
    const std::uint32_t words = layers.front().vocabulary;
    for (float& feature : features) {
        feature = words > 0 ? static_cast<float>(random.below(words)) : 2 * random.uniform() - 1;
    }
    targets.resize(std::size_t{rows} * sizes.output.values());
    for (float& target : targets) target = random.uniform();
}

Problem::Trained Problem::train(const PlanOptions& options, int epochs, std::uint32_t slice,
                                Executor* executor) const {
    const Plan plan = *plan_training(architecture(), settings, options);
    std::vector<std::byte> arena = poisoned_arena(plan);
    std::vector<float> trained = parameters;
    const ArraySource samples = source();
    Trainer trainer(plan, trained, arena, executor);
    for (int epoch = 0; epoch < epochs; ++epoch) {
        trainer.begin_epoch(samples, epoch);
        Trainer::State state = Trainer::State::running;
        while (state == Trainer::State::running) state = trainer.advance(slice);
        if (state == Trainer::State::diverged) throw std::runtime_error("diverged");
    }
    return {trained, trainer.score()};
}

std::vector<float> Problem::predict(const PlanOptions& options) const {
    const Plan plan = *plan_inference(architecture(), rows, options);
    std::vector<std::byte> arena = poisoned_arena(plan);
    std::vector<float> outputs(targets.size());
    Predictor(plan, parameters, arena).predict(features, outputs);
    return outputs;
}

}  // namespace fedling::test
