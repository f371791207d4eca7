#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include <gmock/gmock.h>

#include <fedling/federation/robust_strategies.hpp>
#include <fedling/federation/server_optimizer.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/spec/schedule.hpp>

namespace fedling {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using Weights = std::vector<float>;

Weights after_round(Strategy& strategy, Weights model, const std::vector<Weights>& updates) {
    const std::vector<Candidate> chosen(updates.size(), {.rows = 1});
    strategy.begin_round(chosen, model);
    for (const Weights& weights : updates)
        strategy.fold({.examples = 1, .weights = weights}, model);
    strategy.finish_round(model);
    return model;
}

auto near(float value) {
    return FloatNear(value, 1e-6F);
}

constexpr std::array one_unit{dense(1, Activation::linear, {.bias = false})};

TEST(ServerOptimizer, LeavesRunningStatisticsPlainlyAveraged) {
    std::vector<std::int64_t> sums(5);
    FedAvg average(Weighting::equal, sums);
    Weights memory(10);
    constexpr std::array layers{batch_norm(), one_unit[0]};
    ServerOptimizer strategy(average, {.learning_rate = 4}, memory, {1, layers});
    EXPECT_THAT(after_round(strategy, Weights(5, 1), {Weights(5, 0.25F), Weights(5, 0.75F)}),
                ElementsAre(-1, -1, 0.5F, 0.5F, -1));
}

TEST(ServerOptimizer, MomentumCarriesEarlierChanges) {
    std::vector<std::int64_t> sums(1);
    FedAvg average(Weighting::equal, sums);
    Weights memory(2, NAN);
    ServerOptimizer strategy(average, {.learning_rate = 0.5F, .momentum = 0.75F}, memory,
                             {1, one_unit});
    EXPECT_THAT(after_round(strategy, {1}, {{2}, {4}}), ElementsAre(2));
    EXPECT_THAT(after_round(strategy, {2}, {{3}}), ElementsAre(2 + 0.5F * (0.75F * 2 + 1)));
}

TEST(ServerOptimizer, AdamFollowsItsFormula) {
    std::vector<std::int64_t> sums(2);
    FedAvg average(Weighting::equal, sums);
    Weights memory(6, NAN);
    ServerOptimizer strategy(average, {.optimizer = Optimizer::adam, .learning_rate = 0.1F}, memory,
                             {2, one_unit});
    EXPECT_THAT(after_round(strategy, {0, 5}, {{2, 5}}),
                ElementsAre(near(0.1F * 0.2F / 0.201F), 5));
    const float step = (0.18F - 0.1F) / (std::sqrt(0.0396F + 0.01F) + 0.001F);
    EXPECT_THAT(after_round(strategy, {1, 5}, {{0, 5}}), ElementsAre(near(1 + 0.1F * step), 5));
    EXPECT_EQ(strategy.state().size(), 4 * sizeof(float));
}

TEST(TrimmedMean, LeavesOutItsShareAtEachEnd) {
    Weights memory(HoldingStrategy::memory_floats(10, 1));
    const std::vector<Weights> ten{{900}, {64}, {1}, {2}, {700}, {4}, {8}, {16}, {-5}, {32}};
    const auto trimmed = [&](float trim, std::ptrdiff_t count) {
        TrimmedMean strategy(trim, 1, memory);
        return after_round(strategy, {0}, {ten.begin(), ten.begin() + count})[0];
    };
    EXPECT_EQ(trimmed(0.2F, 10), 21);
    EXPECT_EQ(trimmed(0.2F, 3), 64);  // Rounded up, so that a small round is guarded too.
    EXPECT_EQ(trimmed(0, 2), 482);
    EXPECT_EQ(trimmed(TrimmedMean::median, 10), 12);
    EXPECT_EQ(trimmed(TrimmedMean::median, 5), 64);
    EXPECT_EQ(trimmed(TrimmedMean::median, 1), 900);
}

TEST(NormClipping, ShortensOnlyTheLongChanges) {
    Weights memory(HoldingStrategy::memory_floats(3, 2));
    const std::vector<Weights> updates{{1, 4}, {4, 5}, {601, 801}};
    NormClipping by_median(0, 2, memory);
    EXPECT_THAT(after_round(by_median, {1, 1}, updates), ElementsAre(near(3), near(14.0F / 3)));
    NormClipping by_limit(10, 2, memory);
    EXPECT_THAT(after_round(by_limit, {1, 1}, updates), ElementsAre(near(4), near(6)));
}

TEST(RobustStrategies, SetAsideOnlyChangesThatAreLongAndOpposed) {
    Weights memory(HoldingStrategy::memory_floats(5, 1));
    TrimmedMean mean(0, 1, memory);
    const auto with = [&](float change) {
        return after_round(mean, {0}, {{change}, {2}, {3}, {4}, {3}})[0];
    };
    EXPECT_EQ(with(-7), 3);
    EXPECT_THAT(with(-6), near(1.2F));
    EXPECT_THAT(with(8), near(4));
}

TEST(RobustStrategies, AMinorityCannotLeaveTheHonestRange) {
    Random random(5);
    Weights memory(HoldingStrategy::memory_floats(20, 1));
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<Weights> updates(5 + random.below(16));
        for (Weights& weights : updates) weights = {random.uniform()};
        for (std::size_t liar = 0; liar < updates.size() / 5; ++liar) {
            updates[random.below(static_cast<std::uint32_t>(updates.size()))] = {
                trial % 2 == 0 ? 6e4F : -6e4F};
        }
        TrimmedMean median(TrimmedMean::median, 1, memory);
        EXPECT_NEAR(after_round(median, {0}, updates)[0], 0.5F, 0.5F);
        TrimmedMean trimmed(0.2F, 1, memory);
        EXPECT_NEAR(after_round(trimmed, {0}, updates)[0], 0.5F, 0.5F);
        NormClipping clipping(0, 1, memory);
        EXPECT_NEAR(after_round(clipping, {0}, updates)[0], 0, 1);
    }
}

TEST(RobustStrategies, ChooseNoMoreWorkersThanTheyCanHold) {
    Weights memory(HoldingStrategy::memory_floats(3, 7));
    std::vector<Candidate> candidates(9);
    EXPECT_EQ(TrimmedMean(0.2F, 7, memory).choose({.sample_size = 9}, candidates), 3);
}

Weights shares_of(const Schedule& schedule, std::uint32_t steps) {
    Weights shares;
    for (std::uint32_t step = 1; step <= steps; ++step)
        shares.push_back(schedule.share_at(step, steps));
    return shares;
}

TEST(Schedule, FollowsItsFormulas) {
    using enum ScheduleType;
    EXPECT_THAT(shares_of({.warmup = 3}, 5), ElementsAre(0.25F, 0.5F, 0.75F, 1, 1));
    EXPECT_THAT(shares_of({.warmup = 9}, 2), ElementsAre(0.1F, 0.2F));
    EXPECT_THAT(shares_of({exponential, 0.5F, 2}, 5), ElementsAre(1, 1, 0.5F, 0.5F, 0.25F));
    EXPECT_THAT(shares_of({.type = linear, .floor = 0.5F, .warmup = 1}, 5),
                ElementsAre(0.5F, 1, 0.875F, 0.75F, 0.625F));
    const Weights curve = shares_of({cosine}, 100);
    for (std::size_t step = 0; step < curve.size(); ++step) {
        EXPECT_NEAR(curve[step],
                    (1 + std::cos(std::numbers::pi * static_cast<double>(step) / 100)) / 2, 1e-6);
    }
    EXPECT_GT(Schedule({exponential, 0.1F}).share_at(1'000'000, 1'000'000), 0);
}

}  // namespace
}  // namespace fedling
