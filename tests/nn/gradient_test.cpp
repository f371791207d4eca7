// The engine against the float64 reference and its finite differences, on every instruction set.

#include <algorithm>
#include <cmath>
#include <string>

#include <gtest/gtest.h>

#include "nn/problem.hpp"
#include "nn/reference.hpp"

namespace fedling::test {
namespace {

using enum Activation;
using reference::Values;

double reference_loss(const Problem& problem, const Values& parameters, bool training = true) {
    const auto outputs =
        reference::predict(problem.architecture(), parameters, problem.features, training);
    double total = 0;
    for (std::uint32_t row = 0; row < problem.rows; ++row) {
        total += reference::loss(problem.settings.loss, outputs[row],
                                 problem.source().read(row, {}).targets);
    }
    return total / problem.rows;
}

/// The first, the last and a few more of each learning layer's weights and of its biases.
std::vector<std::uint32_t> parameters_to_check(const Problem& problem) {
    std::vector<std::uint32_t> indices;
    Random random(problem.rows);
    Shape shape = problem.input;
    std::uint32_t first = 0;
    for (const Layer& layer : problem.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        for (const std::uint32_t count : {sizes.weights, sizes.biases}) {
            if (count > 0 && !layer.frozen) {
                indices.insert(indices.end(), {first, first + count - 1});
                for (int draw = 0; draw < 3; ++draw) indices.push_back(first + random.below(count));
            }
            first += count;
        }
        first += sizes.statistics;
        shape = sizes.output;
    }
    return indices;
}

double finite_difference(const Problem& problem, Values parameters, std::uint32_t index) {
    constexpr double nudge = 1e-7;
    parameters[index] += nudge;
    const double above = reference_loss(problem, parameters);
    parameters[index] -= 2 * nudge;
    return (above - reference_loss(problem, parameters)) / (2 * nudge);
}

/// One step of plain SGD shows the gradient. A large rate keeps its digits.
Values gradient_of(Problem problem, const Kernels* kernels) {
    problem.settings.learning_rate = 1024;
    const std::vector<float> after = problem.train({.kernels = kernels}).parameters;
    Values gradient;
    for (std::size_t index = 0; index < after.size(); ++index) {
        gradient.push_back((double{problem.parameters[index]} - after[index]) / 1024);
    }
    return gradient;
}

template <typename Number>
void expect_close(const std::vector<Number>& found, const Values& wanted, const char* what) {
    ASSERT_EQ(found.size(), wanted.size());
    double scale = 0.01;
    for (const double value : wanted) scale = std::max(scale, std::abs(value));
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        ASSERT_NEAR(found[index], wanted[index], 2e-5 * scale) << what << ' ' << index;
    }
}

void expect_matches_reference(const Problem& problem) {
    const Values parameters(problem.parameters.begin(), problem.parameters.end());
    Values outputs;
    for (const Values& sample :
         reference::predict(problem.architecture(), parameters, problem.features, false)) {
        outputs.insert(outputs.end(), sample.begin(), sample.end());
    }
    const double loss = reference_loss(problem, parameters, false);
    // Finite differences vouch for a sample of the scalar gradient, and it for all of the others.
    const Values scalar_gradient = gradient_of(problem, &scalar_kernels());
    Values gradient = scalar_gradient;
    for (const std::uint32_t index : parameters_to_check(problem)) {
        gradient[index] = finite_difference(problem, parameters, index);
    }

    for (const Kernels* kernels : all_kernels()) {
        SCOPED_TRACE(std::string(name_of(*kernels)) + ", batch " + std::to_string(problem.rows));
        expect_close(problem.predict({.kernels = kernels}), outputs, "output");
        expect_close(gradient_of(problem, kernels), gradient, "gradient");
        const Plan plan =
            *plan_inference(problem.architecture(), problem.rows, {.kernels = kernels});
        std::vector<std::byte> arena = poisoned_arena(plan);
        const Score score = Predictor(plan, problem.parameters, arena)
                                .evaluate(problem.source(), problem.settings.loss);
        EXPECT_NEAR(score.loss(), loss, 1e-5 * loss);
    }
}

struct Case {
    const char* name;
    Shape input;
    std::vector<Layer> layers;
    Loss loss = Loss::mean_squared_error;
};

std::vector<Case> cases() {
    constexpr Padding same = Padding::same;
    return {
        {"narrow_dense",
         {3},
         {dense(5, relu), dense(7, tanh), dense(3, softmax)},
         Loss::cross_entropy},
        {"wide_dense",
         {171},
         {dense(83, relu), dense(97, sigmoid, {.bias = false}), dense(37, softmax)},
         Loss::cross_entropy},
        {"sparse_dense",
         {901},
         {dense(5, relu), dense(135, relu), dense(131, relu, {.bias = false}), dense(2)}},
        {"one_sigmoid", {9}, {dense(17, tanh), dense(1, sigmoid)}, Loss::binary_cross_entropy},
        {"many_sigmoids", {9}, {dense(35, sigmoid)}, Loss::binary_cross_entropy},
        {"squared_softmax", {4}, {dense(6, softmax), dense(48, softmax), dense(19, softmax)}},
        {"squared_sigmoid", {4}, {dense(6), dense(3, sigmoid)}},
        {"fused_pooling",
         {13, 11, 1},
         {conv2d(6, 3, relu, {.bias = false}), max_pool2d(2), conv2d(5, 2, tanh),
          max_pool2d({3, 1}), flatten(), dense(4, softmax)},
         Loss::cross_entropy},
        {"strides_and_padding",
         {9, 12, 3},
         {conv2d(4, {3, 2}, relu, {.stride = 2, .padding = same}),
          conv2d(7, {2, 5}, sigmoid, {.stride = {1, 2}, .padding = same}),
          conv2d(2, 1, linear, {.stride = 3})}},
        {"wide_convolutions",
         {4, 5, 2},
         {conv2d(33, 3, relu, {.padding = same}), conv2d(48, {1, 3}, relu, {.padding = same}),
          max_pool2d(2), conv2d(70, 1, tanh), flatten(), dense(2)}},
        {"pooled_wide_convolutions",
         {7, 9, 16},
         {conv2d(32, {1, 4}, relu, {.padding = same}), max_pool2d({1, 2}),
          conv2d(40, {2, 3}, relu, {.padding = same}), max_pool2d({3, 2}), flatten(), dense(2)}},
        {"pooled_odd_channels",
         {20, 3},
         {conv1d(45, 1, tanh), conv1d(37, 5, tanh, {.stride = 2}), max_pool1d(4)}},
        {"several_bands",
         {30, 41, 1},
         {conv2d(3, 1, tanh), conv2d(9, 2, relu), max_pool2d(2), average_pool2d(7), flatten(),
          dense(2)}},
        {"overlapping_pools",
         {7, 10, 2},
         {average_pool2d(2), conv2d(3, 2, tanh, {.padding = same}),
          max_pool2d(3, {.stride = 1, .padding = same}),
          average_pool2d({3, 2}, {.stride = 2, .padding = same})}},
        {"halving_pools",
         {8, 4, 2},
         {conv2d(19, 1, tanh), average_pool2d(2), max_pool2d(2), flatten(), dense(3)}},
        {"sentiment",
         {12},
         {embedding(9, 8), conv1d(32, 3, relu), batch_norm(), max_pool1d(), lstm(16),
          dense(5, relu), dense(1, sigmoid)},
         Loss::binary_cross_entropy},
        {"wide_embedding", {3}, {embedding(4, 37), global_average_pool1d(), dense(2)}},
        {"one_dimensional",
         {23, 3},
         {conv1d(5, 4, tanh, {.stride = 2, .padding = same}), max_pool1d(2), conv1d(18, 2, relu),
          average_pool1d(3, {.stride = 1, .padding = same}), max_pool1d(2, {.stride = 1}),
          global_average_pool1d()}},
        {"narrow_lstms",
         {5, 2},
         {lstm(3, {.return_sequences = true}), lstm(2, {.return_sequences = true, .bias = false})}},
        {"wide_lstms",
         {3, 19},
         {lstm(20, {.return_sequences = true}), lstm(33), activation_layer(softmax)},
         Loss::cross_entropy},
        {"single_step_lstm", {1, 4}, {conv1d(3, 1), lstm(7)}},
        {"image_batch_norm",
         {6, 5, 2},
         {batch_norm(), conv2d(3, 2, linear, {.bias = false}), batch_norm({.epsilon = 0.1F}),
          activation_layer(tanh), conv2d(21, 2, tanh), batch_norm(), global_average_pool2d()}},
        {"flat_batch_norm",
         {5},
         {dense(19, tanh), batch_norm({.epsilon = 0.1F}), activation_layer(sigmoid)},
         Loss::binary_cross_entropy},
        {"separate_activations",
         {6, 6, 1},
         {activation_layer(tanh), conv2d(4, 3), activation_layer(relu), max_pool2d(2),
          activation_layer(sigmoid), flatten(), activation_layer(softmax), activation_layer(linear),
          dense(3, tanh), activation_layer(softmax)},
         Loss::cross_entropy},
        {"frozen_start",
         {9, 2},
         {frozen(conv1d(6, 2, relu)), max_pool1d(), dropout(0.5F), frozen(batch_norm()),
          frozen(lstm(5, {.return_sequences = true})), frozen(flatten()), dense(7, tanh),
          dense(2)}},
    };
}

class Gradients : public testing::TestWithParam<std::size_t> {};

TEST_P(Gradients, MatchFiniteDifferences) {
    const Case model = cases()[GetParam()];
    for (const std::uint32_t batch : {1, 7, 33}) {
        expect_matches_reference({model.input, model.layers, model.loss, batch});
    }
}

INSTANTIATE_TEST_SUITE_P(Layers, Gradients, testing::Range(std::size_t{0}, cases().size()),
                         [](const auto& test) { return cases()[test.param].name; });

TEST(Lstm, MatchesFiniteDifferencesOverSeveralBands) {
    for (const std::uint32_t units : {2, 16}) {
        expect_matches_reference(
            {{2, 3}, {conv1d(2, 1), lstm(units)}, Loss::mean_squared_error, 101});
    }
}

Layer random_image_layer(Random& random) {
    const auto extent = [&](std::uint32_t most) {
        return Extent{static_cast<std::uint16_t>(1 + random.below(most)),
                      static_cast<std::uint16_t>(1 + random.below(most))};
    };
    const auto padding = static_cast<Padding>(random.below(2));
    const Extent window = extent(4);
    const Extent stride = extent(2);
    switch (random.below(6)) {
        case 0: return max_pool2d(window);
        case 1: return max_pool2d(window, {stride, padding});
        case 2: return average_pool2d(window, {stride, padding});
        default: break;
    }
    const std::uint32_t filters = 1 + random.below(random.below(2) == 0 ? 7 : 35);
    const auto activation = static_cast<Activation>(random.below(4));
    return conv2d(filters, window, activation, {stride, padding, random.below(2) == 0});
}

TEST(RandomModels, MatchFiniteDifferences) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        Random random(seed);
        const Shape input{2 + random.below(9), 2 + random.below(9), 1 + random.below(3)};
        std::vector<Layer> layers;
        Shape shape = input;
        for (int attempt = 0; attempt < 4; ++attempt) {
            const Layer layer = random_image_layer(random);
            if (const auto sizes = measure(layer, shape)) {
                layers.push_back(layer);
                shape = sizes->output;
            }
        }
        layers.insert(layers.end(), {flatten(), dense(1 + random.below(40), tanh),
                                     dense(2 + random.below(20), softmax)});
        expect_matches_reference({input, layers, Loss::cross_entropy, 1 + random.below(35), seed});
    }
}

// The reference has no masks, so here the differences are of the engine's own loss.
TEST(Dropout, GradientMatchesFiniteDifferences) {
    for (const std::uint32_t batch : {1, 7, 33}) {
        const Problem problem({5},
                              {dropout(0.2F), dense(9, tanh), dropout(0.5F), dense(40, tanh),
                               dropout(0.3F), dense(2)},
                              Loss::mean_squared_error, batch);
        for (const Kernels* kernels : all_kernels()) {
            const Values gradient = gradient_of(problem, kernels);
            expect_close(gradient, gradient_of(problem, &scalar_kernels()), "gradient");
            for (const std::uint32_t index : parameters_to_check(problem)) {
                const auto loss_at = [&](float nudge) {
                    Problem nudged = problem;
                    nudged.parameters[index] += nudge;
                    return nudged.train({.kernels = kernels}).score.loss();
                };
                EXPECT_NEAR(gradient[index], (loss_at(0.01F) - loss_at(-0.01F)) / 0.02, 5e-4);
            }
        }
    }
}

}  // namespace
}  // namespace fedling::test
