#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <gmock/gmock.h>

#include <fedling/nn/initialize.hpp>
#include <fedling/nn/stage.hpp>

#include "nn/problem.hpp"

namespace fedling::test {
namespace {

using enum Activation;
using testing::FloatNear;
using testing::Pointwise;

Problem small_cnn(std::uint32_t rows) {
    return {{10, 9, 1},
            {conv2d(5, 3, relu), max_pool2d(2), dropout(0.25F), flatten(), dense(24, relu),
             dense(3, softmax)},
            Loss::cross_entropy,
            rows};
}

/// Runs the tasks last to first, which is as good as any other order that threads might take.
struct BackwardsExecutor final : Executor {
    [[nodiscard]] std::size_t threads() const noexcept override { return 3; }
    void run(std::size_t count, Task task, const void* context) noexcept override {
        tasks += count;
        while (count > 0) task(context, --count);
    }
    [[nodiscard]] float* scratch(std::size_t floats) noexcept override {
        memory = std::vector<float>(floats, NAN);
        return memory.data();
    }
    std::size_t tasks = 0;
    std::vector<float> memory;
};

TEST(Trainer, SlicesDoNotChangeTheResult) {
    Problem problem = small_cnn(50);
    problem.settings = {.optimizer = Optimizer::adam, .batch_size = 8};
    EXPECT_EQ(problem.train({}, 2, 1).parameters, problem.train({}, 2).parameters);
}

TEST(Trainer, ThreadsDoNotChangeTheResult) {
    constexpr Padding same = Padding::same;
    std::vector<Problem> problems{
        {{20, 20, 3},
         {conv2d(7, 5, relu), conv2d(50, 5, relu), max_pool2d(2), flatten(), dense(203, relu),
          dense(411, tanh), dense(3, softmax)},
         Loss::cross_entropy,
         33},
        {{24, 22, 1},
         {conv2d(32, {3, 2}, tanh, {.padding = same}), max_pool2d(3, {.stride = 1}),
          conv2d(41, 3, sigmoid, {.padding = same}), max_pool2d(2), average_pool2d(2), flatten(),
          dense(3, softmax)},
         Loss::cross_entropy,
         5},
        {{22, 22, 2},
         {conv2d(3, 7, tanh), max_pool2d(2), conv2d(2, 4, relu, {.stride = 2}), flatten(),
          dense(2)},
         Loss::mean_squared_error,
         37}};
    problems[0].settings.optimizer = Optimizer::adam;
    for (const Problem& problem : problems) {
        for (const Kernels* kernels : all_kernels()) {
            BackwardsExecutor executor;
            EXPECT_TRUE(problem.train({.kernels = kernels}, 1, UINT32_MAX, &executor).parameters ==
                        problem.train({.kernels = kernels}).parameters)
                << name_of(*kernels) << ", " << problem.rows << " rows";
            // Without vectors, samples go one at a time, and the last model's are too small.
            const bool is_too_small = kernels == &scalar_kernels() && &problem == &problems.back();
            EXPECT_EQ(executor.tasks == 0, is_too_small) << name_of(*kernels);
        }
    }
}

TEST(Trainer, ATightBudgetChangesOnlyRounding) {
    Problem problem = small_cnn(100);
    problem.settings.batch_size = 37;
    for (const Kernels* kernels : all_kernels()) {
        const auto plan_within = [&](std::size_t bytes) {
            return plan_training(problem.architecture(), problem.settings, {bytes, kernels});
        };
        const ModelFault refusal = plan_within(100).fault();
        ASSERT_EQ(refusal.code, ModelFault::Code::out_of_memory);
        const auto least = static_cast<std::size_t>(refusal.found);
        EXPECT_FALSE(plan_within(least - 1));
        EXPECT_EQ(plan_within(least)->arena_bytes, least);
        EXPECT_LT(plan_within(least)->micro_batch, 37);
        EXPECT_THAT(problem.train({least, kernels}).parameters,
                    Pointwise(FloatNear(1e-6F), problem.train().parameters));
    }
}

TEST(Trainer, AShortLastBatchIsAveragedOverItsOwnSamples) {
    const Problem whole({4}, {dense(3)}, Loss::mean_squared_error, 5);
    Problem short_batch = whole;
    short_batch.settings.batch_size = 64;
    EXPECT_THAT(short_batch.train().parameters,
                Pointwise(FloatNear(1e-7F), whole.train().parameters));
}

TEST(Trainer, APassThatIsAbandonedWithinABatchLeavesNoGradient) {
    const Problem problem = small_cnn(300);
    const ArraySource samples = problem.source();
    for (const Kernels* kernels : all_kernels()) {
        const Plan plan =
            *plan_training(problem.architecture(), problem.settings, {.kernels = kernels});
        std::vector<std::byte> arena = poisoned_arena(plan);
        std::vector<float> parameters = problem.parameters;
        Trainer trainer(plan, parameters, arena);
        trainer.begin_epoch(samples, 1);
        ASSERT_EQ(trainer.advance(1), Trainer::State::running);
        trainer.begin_epoch(samples, 0);
        ASSERT_EQ(trainer.advance(), Trainer::State::finished);
        EXPECT_TRUE(parameters == problem.train({.kernels = kernels}).parameters)
            << name_of(*kernels);
    }
}

TEST(Trainer, AProximalTermPullsTowardsTheFirstWeights) {
    Problem plain = small_cnn(7);
    plain.settings.learning_rate = 0.25F;
    Problem pulled = plain;
    pulled.settings.proximal = 2;
    // The term is zero in the first step, and in the second undoes rate x mu of the first.
    const std::vector<float> first = plain.train().parameters;
    std::vector<float> expected = plain.train({}, 2).parameters;
    for (std::size_t index = 0; index < expected.size(); ++index) {
        expected[index] -= 0.5F * (first[index] - plain.parameters[index]);
    }
    for (const Kernels* kernels : all_kernels()) {
        EXPECT_THAT(pulled.train({.kernels = kernels}, 2).parameters,
                    Pointwise(FloatNear(1e-6F), expected));
    }
}

TEST(Trainer, ReportsDivergence) {
    Problem steep({4}, {dense(8), dense(1)}, Loss::mean_squared_error, 16);
    steep.settings.learning_rate = 1e4F;
    EXPECT_THROW(static_cast<void>(steep.train({}, 20)), std::runtime_error);

    // The loss is still finite in the step that ruins the weights.
    steep.settings.learning_rate = std::numeric_limits<float>::max();
    for (float& target : steep.targets) target += 100;
    EXPECT_THROW(static_cast<void>(steep.train({}, 1)), std::runtime_error);
}

TEST(Trainer, ADivergedPassDoesNotGoOnToFinish) {
    Problem problem({4}, {dense(1)}, Loss::mean_squared_error, 16);
    problem.settings.batch_size = 4;
    problem.targets[5] = 1e30F;
    const Plan plan = *plan_training(problem.architecture(), problem.settings);
    std::vector<std::byte> arena = poisoned_arena(plan);
    const ArraySource samples = problem.source();
    Trainer trainer(plan, problem.parameters, arena);
    trainer.begin_epoch(samples, 0);
    EXPECT_EQ(trainer.advance(), Trainer::State::diverged);
    EXPECT_EQ(trainer.advance(), Trainer::State::diverged);
}

TEST(Trainer, RestoresTheCallersHandlingOfDenormals) {
    static_cast<void>(small_cnn(4).train());
    volatile float tiny = std::numeric_limits<float>::min();
    tiny = tiny / 4;
    EXPECT_GT(tiny, 0);
}

TEST(Trainer, DropsItsRateAndKeepsTheMean) {
    // With zero weights and a target of 1, each weight's step is the mean of its dropped input.
    Problem problem({500}, {dropout(0.25F), dense(1, linear, {.bias = false})},
                    Loss::mean_squared_error, 1);
    std::fill(problem.parameters.begin(), problem.parameters.end(), 0.0F);
    std::fill(problem.features.begin(), problem.features.end(), 1.0F);
    problem.targets = {1};
    problem.settings.learning_rate = 0.5F;
    const std::vector<float> seen = problem.train().parameters;
    EXPECT_THAT(seen, testing::Each(testing::AnyOf(0, testing::FloatEq(4.0F / 3))));
    EXPECT_NEAR(static_cast<double>(std::count(seen.begin(), seen.end(), 0.0F)), 125, 30);
}

TEST(Predictor, CountsLabelsAndBreaksTiesTowardsTheFirstClass) {
    const std::array layers{dense(3, softmax, {.bias = false})};
    const std::vector<float> identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
    std::vector<float> features;
    std::vector<std::uint32_t> labels;
    for (int copy = 0; copy < 9; ++copy) {
        features.insert(features.end(), {0, 0, 500, /**/ 1, 1, 1, /**/ 1, 1, 1, /**/ 0, 500, 0});
        labels.insert(labels.end(), {2, 0, 1, 0});
    }
    for (const Kernels* kernels : all_kernels()) {
        for (const std::uint32_t batch : {1, 32}) {
            const Plan plan = *plan_inference({{3}, layers}, batch, {.kernels = kernels});
            std::vector<std::byte> arena = poisoned_arena(plan);
            const Score score = Predictor(plan, identity, arena)
                                    .evaluate(ArraySource(features, labels), Loss::cross_entropy);
            EXPECT_EQ(score.accuracy(), 0.5);
            EXPECT_NEAR(score.loss(), (500 + 2 * std::log(3)) / 4, 1e-4);
        }
    }
}

// Callers find an overflow by its outputs, so a NaN must not turn into a plausible answer.
TEST(Predictor, NoActivationHidesANan) {
    for (const Activation activation : {relu, sigmoid, tanh, softmax}) {
        for (const std::uint32_t rows : {1, 32}) {
            Problem problem({2}, {dense(3, activation)}, Loss::mean_squared_error, rows);
            problem.features[0] = NAN;
            for (const Kernels* kernels : all_kernels()) {
                EXPECT_THAT(problem.predict({.kernels = kernels})[0], testing::IsNan())
                    << name_of(*kernels) << ", activation " << static_cast<int>(activation);
            }
        }
    }
}

TEST(Plan, MicrocontrollerArenasKeepTheirSize) {
    const PlanOptions scalar{.kernels = &scalar_kernels()};
    const std::array mlp{dense(20, relu), dense(3, softmax)};
    EXPECT_LE(plan_training({{75}, mlp}, {.batch_size = 1}, scalar)->arena_bytes, 720);
    const std::array cnn{conv2d(6, 3, relu), max_pool2d(),    conv2d(6, 3, relu), max_pool2d(),
                         flatten(),          dense(64, relu), dense(10, softmax)};
    // The first convolution's unpooled output alone would take 16,224 bytes.
    EXPECT_LE(plan_training({{28, 28, 1}, cnn}, {.batch_size = 1}, scalar)->arena_bytes, 21'000);
    EXPECT_LE(plan_inference({{28, 28, 1}, cnn}, 1, scalar)->arena_bytes, 9'700);
}

TEST(Plan, RefusesWhatNoArenaCouldHold) {
    const std::array layers{conv2d(1, {255, 1}, linear, {.padding = Padding::same}), flatten(),
                            dense(1)};
    const auto plan = plan_training({{1, 1U << 24, 1}, layers}, {.loss = Loss::mean_squared_error});
    EXPECT_EQ(plan.fault().code, ModelFault::Code::out_of_memory);
}

TEST(Initializers, HaveTheSpreadsOfKeras) {
    struct Case {
        Initializer initializer;
        double variance, bound_in_deviations;
    };
    // The fans of a 3x2 convolution from 50 channels to 100 are 300 and 600.
    for (const Case expected : {Case{Initializer::glorot_uniform, 2.0 / 900, std::sqrt(3)},
                                Case{Initializer::glorot_normal, 2.0 / 900, 2 / 0.8796},
                                Case{Initializer::he_uniform, 2.0 / 300, std::sqrt(3)},
                                Case{Initializer::he_normal, 2.0 / 300, 2 / 0.8796}}) {
        const std::array layers{conv2d(100, {3, 2}, relu, {.initializer = expected.initializer})};
        std::vector<float> values(30'100, 1);
        initialize_parameters({{4, 4, 50}, layers}, 7, values);
        EXPECT_THAT(std::vector(values.end() - 100, values.end()), testing::Each(0));
        const double variance =
            std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / 30'000;
        const double largest = *std::max_element(values.begin(), values.end());
        EXPECT_NEAR(variance / expected.variance, 1, 0.03);
        EXPECT_NEAR(largest / std::sqrt(expected.variance), expected.bound_in_deviations, 0.01);
    }
}

std::vector<Layer> layers_of_every_kind() {
    return {embedding(11, 4),   dropout(0.1F),
            conv1d(5, 2, relu), batch_norm(),
            max_pool1d(),       lstm(6, {.return_sequences = true}),
            flatten(),          dropout(0.3F),
            dense(9),           activation_layer(tanh),
            dense(3, softmax)};
}

/// One epoch, in a stage between each two neighbouring cuts.
std::vector<float> train_in_stages(const Problem& problem, const std::vector<std::size_t>& cuts) {
    std::vector<float> parameters = problem.parameters;
    std::vector<std::vector<std::byte>> arenas;
    std::vector<Stage> stages;
    for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
        const Plan plan =
            *plan_stage(problem.architecture(), cuts[index], cuts[index + 1], problem.settings);
        const std::size_t first = measure_first(problem.architecture(), cuts[index]).parameters;
        stages.emplace_back(plan, std::span(parameters).subspan(first, plan.parameters),
                            arenas.emplace_back(poisoned_arena(plan)));
        stages.back().begin_epoch(0);
    }
    const Permutation order(problem.rows, 0);
    for (std::uint32_t done = 0; done < problem.rows;) {
        const std::uint32_t rows = std::min(problem.settings.batch_size, problem.rows - done);
        std::vector<std::vector<float>> inputs(stages.size());
        std::vector<float> targets;
        for (const std::uint32_t end = done + rows; done < end; ++done) {
            const Sample sample = problem.source().read(order[done], {});
            inputs[0].insert(inputs[0].end(), sample.features.begin(), sample.features.end());
            targets.insert(targets.end(), sample.targets.begin(), sample.targets.end());
        }
        for (std::size_t index = 0; index + 1 < stages.size(); ++index) {
            inputs[index + 1].resize(std::size_t{rows} * stages[index].plan().outputs);
            stages[index].forward(inputs[index], inputs[index + 1]);
        }
        auto gradients = inputs;
        gradients[0].clear();
        EXPECT_TRUE(stages.back().learn(inputs.back(), {.values = targets}, gradients.back()));
        for (std::size_t index = stages.size() - 1; index-- > 0;) {
            stages[index].backward(gradients[index + 1], gradients[index]);
        }
    }
    for (Stage& stage : stages) EXPECT_TRUE(stage.write_parameters());
    return parameters;
}

TEST(Stage, AnyCutsGiveWhatATrainerDoes) {
    for (const std::size_t frozen_count : {0, 4}) {
        for (const float momentum : {0.0F, 0.9F}) {
            Problem problem({9}, layers_of_every_kind(), Loss::cross_entropy, 50);
            for (Layer& layer : std::span(problem.layers).first(frozen_count)) layer.frozen = true;
            problem.settings.batch_size = 20;
            problem.settings.learning_rate = 0.2F;
            problem.settings.momentum = momentum;
            const auto whole = Pointwise(FloatNear(1e-5F), problem.train().parameters);
            std::vector<std::size_t> everywhere(problem.layers.size() + 1);
            std::iota(everywhere.begin(), everywhere.end(), 0);
            EXPECT_THAT(train_in_stages(problem, everywhere), whole);
            for (std::size_t cut = 1; cut < problem.layers.size(); ++cut) {
                EXPECT_THAT(train_in_stages(problem, {0, cut, problem.layers.size()}), whole)
                    << cut;
            }
        }
    }
}

TEST(FrozenLayers, KeepTheirWeightsAndNeedLessMemory) {
    Problem problem({9}, layers_of_every_kind(), Loss::cross_entropy, 8);
    problem.settings.optimizer = Optimizer::adam;
    problem.settings.weight_decay = 0.1F;
    const std::size_t arena_bytes =
        plan_training(problem.architecture(), problem.settings)->arena_bytes;
    problem.layers[5].frozen = true;
    EXPECT_EQ(measure(problem.architecture()).fault().code, ModelFault::Code::misplaced_frozen);
    for (Layer& layer : std::span(problem.layers).first(5)) layer.frozen = true;
    const std::vector<float> trained = problem.train().parameters;
    EXPECT_EQ(std::ranges::mismatch(trained, problem.parameters).in1 - trained.begin(),
              measure(problem.architecture())->frozen_parameters);
    EXPECT_LT(plan_training(problem.architecture(), problem.settings)->arena_bytes, arena_bytes);
}

TEST(BatchNorm, IsRefusedABudgetThatWouldSplitItsBatch) {
    const Problem problem({9}, layers_of_every_kind(), Loss::cross_entropy, 300);
    const Plan plan = *plan_training(problem.architecture(), problem.settings);
    EXPECT_EQ(plan.micro_batch, 300);
    const auto tight = plan_training(problem.architecture(), problem.settings,
                                     {.budget_bytes = plan.arena_bytes - 1});
    EXPECT_EQ(tight.fault().found, plan.arena_bytes);
}

TEST(Embedding, PlainSgdKeepsNoGradientOfTheTable) {
    const Problem problem({2}, {embedding(50'000, 2), flatten(), dense(1)},
                          Loss::mean_squared_error, 400);
    const PlanOptions board{.kernels = &scalar_kernels()};
    EXPECT_LT(plan_training(problem.architecture(), problem.settings, board)->arena_bytes, 50'000);
}

TEST(Embedding, GivesZerosForAnIndexThatNamesNoRow) {
    Problem problem({5}, {embedding(3, 1)}, Loss::mean_squared_error, 1);
    problem.features = {-1, 3, 0.5F, NAN, 2};
    EXPECT_THAT(problem.predict(), testing::ElementsAre(0, 0, 0, 0, problem.parameters[2]));
}

TEST(Lstm, StartsWithOrthonormalRecurrentRowsAndOpenForgetGates) {
    const std::array layers{lstm(5)};
    std::vector<float> parameters((2 + 5 + 1) * 20);
    initialize_parameters({{3, 2}, layers}, 1, parameters);
    for (std::size_t pair = 0; pair < 25; ++pair) {
        const float* const row = &parameters[(2 + pair / 5) * 20];
        EXPECT_NEAR(std::inner_product(row, row + 20, &parameters[(2 + pair % 5) * 20], 0.0),
                    pair / 5 == pair % 5 ? 1 : 0, 1e-6);
    }
    for (std::size_t gate = 0; gate < 20; ++gate) EXPECT_EQ(parameters[140 + gate], gate / 5 == 1);
}

TEST(BalancedClasses, AModelLearnsLittleFromHowCommonAClassIs) {
    Problem problem({1}, {dense(3, softmax)}, Loss::cross_entropy, 40);
    std::ranges::fill(problem.features, 0.0F);
    for (std::size_t index = 0; index < problem.targets.size(); ++index) {
        const std::size_t row = index / 3;
        problem.targets[index] = index % 3 == (row < 28 ? 0U : row < 36 ? 1U : 2U) ? 1 : 0;
    }
    problem.settings.learning_rate = 1;
    const auto first_outputs = [](Problem given, const Kernels* kernels) {
        given.parameters = given.train({.kernels = kernels}, 100).parameters;
        return given.predict()[0];
    };
    for (const Kernels* kernels : all_kernels()) {
        problem.settings.balances_classes = false;
        EXPECT_NEAR(first_outputs(problem, kernels), 0.7, 0.01);
        problem.settings.balances_classes = true;
        // Each class is left with its count over that count plus a tenth of an even share.
        EXPECT_NEAR(first_outputs(problem, kernels), 21.0 / 22 / (21.0 / 22 + 6.0 / 7 + 0.75),
                    1e-4);
    }
}

}  // namespace
}  // namespace fedling::test
