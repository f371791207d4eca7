// A few optimiser steps against what Keras made of them; see make_keras_steps.py.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "nn/problem.hpp"

namespace fedling::test {
namespace {

using enum Activation;

Problem problem_named(const std::string& name, std::uint32_t batch) {
    constexpr Padding same = Padding::same;
    if (name == "cnn") {
        return {{11, 8, 2},
                {conv2d(3, {3, 2}, relu, {.stride = {2, 1}, .padding = same}), max_pool2d(2),
                 conv2d(2, 2, tanh, {.padding = same, .bias = false}),
                 average_pool2d(3, {.stride = 2, .padding = same}), flatten(), dense(3, softmax)},
                Loss::cross_entropy,
                batch};
    }
    if (name == "text") {
        return {
            {9},
            {embedding(7, 3), conv1d(4, 2, tanh, {.padding = same}), batch_norm({.momentum = 0.6F}),
             max_pool1d(2), lstm(3, {.return_sequences = true}), lstm(2), dense(2, sigmoid)},
            Loss::binary_cross_entropy,
            batch};
    }
    if (name == "motion") {
        return {{11, 2},
                {conv1d(3, 4, linear, {.stride = 2, .padding = same, .bias = false}), batch_norm(),
                 activation_layer(tanh), average_pool1d(3, {.stride = 2, .padding = same}),
                 global_average_pool1d(), dense(3), activation_layer(softmax)},
                Loss::cross_entropy,
                batch};
    }
    if (name == "binary") {
        return {{3}, {dense(17, tanh), dense(2, sigmoid)}, Loss::binary_cross_entropy, batch};
    }
    return {
        {5, 7, 1},
        {conv2d(2, 2, sigmoid), max_pool2d(3, {.stride = 2, .padding = same}), flatten(), dense(2)},
        Loss::mean_squared_error,
        batch};
}

void choose_optimizer(const std::string& name, TrainingSettings& settings) {
    settings.optimizer = name == "adam" ? Optimizer::adam : Optimizer::sgd;
    settings.learning_rate = name == "adam" ? 0.01F : 0.1F;
    settings.momentum = name == "momentum" ? 0.9F : 0;
    settings.weight_decay = name == "sgd" ? 0 : 0.05F;
}

void fill_with_wave(std::vector<float>& values, double frequency, double amplitude) {
    double index = 0;
    for (float& value : values) {
        value = static_cast<float>(amplitude * std::sin(frequency * (index * index)));
        ++index;
    }
}

void fill_as_keras_did(Problem& problem) {
    fill_with_wave(problem.parameters, 0.7, 0.5);
    for (std::size_t layer = 0; layer < problem.layers.size(); ++layer) {
        if (problem.layers[layer].type != LayerType::batch_norm) continue;
        const ModelSizes sizes = measure_first(problem.architecture(), layer + 1);
        const auto so_far = std::span(problem.parameters).first(sizes.parameters);
        for (float& variance : so_far.last(sizes.output.axes().back())) variance += 1;
    }
    fill_with_wave(problem.features, 1.3, 1);
    if (problem.layers.front().type == LayerType::embedding) {
        for (float& feature : problem.features) feature = std::floor(3.4F * (feature + 1));
    }
    const std::size_t outputs = problem.targets.size() / problem.rows;
    for (std::size_t index = 0; index < problem.targets.size(); ++index) {
        problem.targets[index] = index / outputs % outputs == index % outputs ? 1 : 0;
    }
}

TEST(Keras, ThreeStepsGiveItsWeightsAndOutputs) {
    std::ifstream file(FEDLING_SOURCE_DIR "/tests/nn/keras_steps.txt");
    int cases = 0;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('#')) continue;
        std::istringstream fields(line);
        std::string model;
        std::string optimizer;
        std::uint32_t batch = 0;
        fields >> model >> optimizer >> batch;
        const std::vector<float> expected(std::istream_iterator<float>(fields), {});

        Problem problem = problem_named(model, batch);
        choose_optimizer(optimizer, problem.settings);
        fill_as_keras_did(problem);
        for (const Kernels* kernels : all_kernels()) {
            Problem trained = problem;
            trained.parameters = problem.train({.kernels = kernels}, 3).parameters;
            std::vector<float> found = trained.parameters;
            const std::vector<float> outputs = trained.predict({.kernels = kernels});
            std::copy_n(outputs.begin(), outputs.size() / batch, std::back_inserter(found));
            EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(5e-6F), expected))
                << model << ", " << optimizer << ", " << name_of(*kernels);
        }
        ++cases;
    }
    EXPECT_EQ(cases, 15);
}

}  // namespace
}  // namespace fedling::test
