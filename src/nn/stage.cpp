#include <fedling/nn/stage.hpp>

#include "nn/network.hpp"

namespace fedling {
namespace {

std::uint32_t rows_of(const Plan& plan, std::span<const float> inputs) noexcept {
    const std::size_t rows = inputs.size() / plan.inputs;
    FEDLING_ASSERT(rows > 0 && rows <= plan.micro_batch && rows * plan.inputs == inputs.size());
    return static_cast<std::uint32_t>(rows);
}

}  // namespace

Stage::Stage(const Plan& plan, std::span<float> parameters, MutableBytes arena,
             Executor* executor) noexcept
    : plan_(plan), parameters_(parameters), arena_(arena), executor_(executor) {
    FEDLING_ASSERT(engine::is_stage(plan));
    FEDLING_ASSERT(parameters.size() == plan.parameters);
    engine::Network::prepare(plan, arena);
}

void Stage::begin_epoch(std::uint64_t seed) noexcept {
    read_parameters();
    if (!anchored_ && plan_.settings.proximal != 0) {
        engine::Network network(plan_, arena_, executor_);
        network.anchor(network.working_parameters(parameters_.data()));
        anchored_ = true;
    }
    seed_ = seed;
    score_ = {};
}

void Stage::forward(std::span<const float> inputs, std::span<float> outputs) noexcept {
    const std::uint32_t rows = rows_of(plan_, inputs);
    FEDLING_ASSERT(plan_.layers_after > 0 && outputs.size() == std::size_t{rows} * plan_.outputs);
    [[maybe_unused]] const FlushDenormals flush;
    engine::Network network(plan_, arena_, executor_);
    network.begin(rows, score_.samples, seed_);
    network.borrow_features(inputs.data());
    network.forward(network.working_parameters(parameters_.data()));
    network.copy_outputs(outputs.data());
    inputs_ = inputs;
}

void Stage::backward(std::span<const float> output_gradient,
                     std::span<float> input_gradient) noexcept {
    const std::uint32_t rows = rows_of(plan_, inputs_);
    FEDLING_ASSERT(output_gradient.size() == std::size_t{rows} * plan_.outputs);
    FEDLING_ASSERT(input_gradient.empty() || input_gradient.size() == inputs_.size());
    [[maybe_unused]] const FlushDenormals flush;
    engine::Network network(plan_, arena_, executor_);
    network.begin(rows, score_.samples, seed_);
    network.borrow_features(inputs_.data());
    network.load_output_gradient(output_gradient);
    const Update rule = engine::next_rule(plan_.settings, beta1_power_, beta2_power_);
    network.backward(network.working_parameters(parameters_.data()), &rule);
    network.copy_input_gradient(input_gradient);
    score_.samples += rows;
    inputs_ = {};
}

bool Stage::learn(std::span<const float> inputs, const BatchTargets& targets,
                  std::span<float> input_gradient) noexcept {
    const std::uint32_t rows = rows_of(plan_, inputs);
    FEDLING_ASSERT(plan_.layers_after == 0);
    FEDLING_ASSERT(input_gradient.empty() || input_gradient.size() == inputs.size());
    FEDLING_ASSERT(targets.labels.size() == rows ||
                   targets.values.size() == std::size_t{rows} * plan_.outputs);
    [[maybe_unused]] const FlushDenormals flush;
    engine::Network network(plan_, arena_, executor_);
    network.begin(rows, score_.samples, seed_);
    network.borrow_features(inputs.data());
    for (std::uint32_t row = 0; row < rows; ++row) {
        const std::size_t first = std::size_t{row} * plan_.outputs;
        network.load_targets(row, targets.labels.empty() ? Sample{.targets = targets.values.subspan(
                                                                      first, plan_.outputs)}
                                                         : Sample{.label = targets.labels[row]});
    }
    float* const parameters = network.working_parameters(parameters_.data());
    network.forward(parameters);
    const float scale = engine::gradient_scale(plan_.settings) / static_cast<float>(rows);
    if (!network.judge(plan_.settings.loss, scale, score_)) return false;
    const Update rule = engine::next_rule(plan_.settings, beta1_power_, beta2_power_);
    network.backward(parameters, &rule);
    network.copy_input_gradient(input_gradient);
    return true;
}

bool Stage::write_parameters() noexcept {
    engine::Network(plan_, arena_, executor_).store_working_copy(parameters_.data());
    return plan_.kernels->all_finite(parameters_.data(), parameters_.size());
}

void Stage::read_parameters() noexcept {
    engine::Network(plan_, arena_, executor_).fill_working_copy(parameters_.data());
}

}  // namespace fedling
