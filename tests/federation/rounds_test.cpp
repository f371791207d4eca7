#include <algorithm>
#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "federation/bench.hpp"

namespace fedling::rig {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Phase = LeaderProtocol::Phase;
using State = WorkerProtocol::State;
using Event = LeaderEvent::Type;

std::vector<float> undisturbed(const Scenario& scenario, const std::vector<std::string>& names) {
    Bench bench(scenario);
    for (const std::string& name : names) bench.add(name);
    EXPECT_TRUE(bench.finish());
    return bench.leader->model;
}

std::vector<std::uint32_t> updates_by_round(const Bench& bench) {
    std::vector<std::uint32_t> counts;
    for (const RoundResult& result : bench.leader->results) counts.push_back(result.updates);
    return counts;
}

TEST(FedAvg, IsTheWeightedMeanOfWhatEachWorkerLearnsAlone) {
    for (const Weighting weighting : {Weighting::examples, Weighting::equal}) {
        const Scenario scenario{
            .federation = {.workers = 3, .rounds = 1, .local_epochs = 2, .weighting = weighting}};
        std::vector<double> sum(scenario.initial_model().size());
        double total = 0;
        for (const char* name : {"a", "b", "c"}) {
            const std::vector<float> weights =
                train_alone(scenario, name, 1, scenario.initial_model());
            const double share = weighting == Weighting::equal ? 1 : Rows(name).source().size();
            for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += share * weights[i];
            total += share;
        }
        std::vector<float> mean(sum.size());
        for (std::size_t i = 0; i < sum.size(); ++i) mean[i] = static_cast<float>(sum[i] / total);
        EXPECT_THAT(undisturbed(scenario, {"a", "b", "c"}), Pointwise(FloatNear(1.2e-7F), mean));
    }
}

TEST(FedAvg, IgnoresArrivalOrderEvenAtTheLimits) {
    Random random(5);
    std::vector<Candidate> workers(40);
    std::vector<std::vector<float>> results;
    const std::vector<float> start{-limits::weight, 1, 0.001F, 0};
    for (Candidate& worker : workers) {
        worker.rows = 1 + random.below(limits::rows);
        results.push_back({limits::weight, 1, random.uniform(), random.uniform() * 1e4F});
    }
    std::set<std::vector<float>> models;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        std::vector<float> model = start;
        std::vector<std::int64_t> sums(model.size());
        FedAvg strategy(Weighting::examples, sums);
        strategy.begin_round(workers, model);
        const Permutation order(40, seed);
        for (std::uint32_t place = 0; place < 40; ++place) {
            strategy.fold(
                {.examples = workers[order[place]].rows, .weights = results[order[place]]}, model);
        }
        strategy.finish_round(model);
        models.insert(model);
    }
    ASSERT_EQ(models.size(), 1U);
    EXPECT_EQ(models.begin()->at(0), limits::weight);
    EXPECT_EQ(models.begin()->at(1), 1);
}

TEST(Replace, PassesTheModelOnInNameOrder) {
    const Scenario scenario{
        .federation = {.workers = 3, .rounds = 2, .strategy = StrategyType::replace}};
    std::vector<float> model = scenario.initial_model();
    for (const std::uint32_t round : {1, 2}) {
        for (const char* name : {"a", "b", "c"}) model = train_alone(scenario, name, round, model);
    }
    EXPECT_EQ(undisturbed(scenario, {"c", "a", "b"}), model);
}

TEST(Replace, GivesNobodyASecondTurnInARoundThatBeginsAgain) {
    for (const SplitSettings split : {SplitSettings{}, SplitSettings{.cut = 1}}) {
        const Scenario scenario{
            .federation = {
                .workers = 3, .rounds = 2, .strategy = StrategyType::replace, .split = split}};
        Bench bench(scenario);
        for (const char* name : {"a", "b", "c"}) bench.add(name);
        ASSERT_TRUE(bench.run_until(bench.seats[1], State::training));
        for (const int index : {1, 2}) bench.seats[index]->leave({.reason = Parting::stopped});
        ASSERT_TRUE(bench.run_until(Phase::below_quorum));
        bench.seats[1].worker = std::make_unique<Worker>("b");
        bench.seats[2].worker = std::make_unique<Worker>("c");
        ASSERT_TRUE(bench.finish());
        EXPECT_THAT(updates_by_round(bench), ElementsAre(3, 3));
        EXPECT_EQ(bench.leader->model, undisturbed(scenario, {"a", "b", "c"}));
    }
}

struct Recorder final : Strategy {
    void fold(const WorkerUpdate& update, std::span<float> /*model*/) noexcept override {
        folded += update.name;
    }
    void finish_round(std::span<float> model) noexcept override {
        folded += ' ';
        model[0] = result;
    }

    std::string folded;
    float result = 0;
};

TEST(Strategy, GetsItsUpdatesInNameOrderByDefault) {
    Recorder recorder;
    Bench bench({.federation = {.workers = 3, .rounds = 2}}, &recorder);
    bench.add("c");
    bench.add("b").bytes_per_step = 50;
    bench.add("a").bytes_per_step = 7;
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(recorder.folded, "abc abc ");
    EXPECT_TRUE(bench.leader->store.entries.empty());
}

TEST(Strategy, CannotMakeAModelThatIsNotFinite) {
    Recorder recorder;
    recorder.result = NAN;
    Bench bench({.federation = {.workers = 1}}, &recorder);
    const auto& seat = bench.add("a");
    ASSERT_TRUE(bench.run_until(Phase::unusable_model));
    EXPECT_EQ(bench.leader->saved.rounds_done, 0U);
    ASSERT_TRUE(bench.run_until(seat, State::failed));
    EXPECT_EQ(seat->parting().reason, Parting::run_failed);
}

TEST(Sampling, FollowsTheSeedAndTheNamesButNotTheOrderOfJoining) {
    const Scenario scenario{.federation = {.workers = 5, .rounds = 12, .fraction = 0.4F}};
    std::set<std::string> histories;
    for (const std::string names : {"abcde", "ecabd"}) {
        Recorder recorder;
        Bench bench(scenario, &recorder);
        for (const char name : names) bench.add({name});
        ASSERT_TRUE(bench.finish());
        EXPECT_EQ(updates_by_round(bench), std::vector<std::uint32_t>(12, 2));
        EXPECT_EQ(std::set(recorder.folded.begin(), recorder.folded.end()).size(), 6U);
        histories.insert(recorder.folded);
    }
    EXPECT_EQ(histories.size(), 1U);
}

TEST(Rounds, GiveOneModelHoweverTheBytesAndTheTrainingAreSliced) {
    Bench bench({.send_at_once = false});
    bench.add("b").bytes_per_step = 1;
    bench.add("a").samples_per_step = 1;
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(bench.leader->model, undisturbed({}, {"a", "b"}));
    for (const auto& seat : bench.seats) {
        EXPECT_EQ(seat->state(), State::finished);
        EXPECT_THAT(seat->parameters(), ::testing::ElementsAreArray(bench.leader->model));
    }
}

TEST(Rounds, NeedRoomForOnlyOneUpdate) {
    Bench bench({.federation = {.workers = 3, .rounds = 3}, .send_at_once = false});
    bench.leader->store.room = 1;
    for (const char* name : {"a", "b", "c"}) bench.add(name);
    ASSERT_TRUE(bench.run_until(Phase::training));
    ASSERT_TRUE(bench.run_until([&] {
        EXPECT_LE(bench.leader->store.entries.size(), 1U);
        return bench.leader->protocol.ended();
    }));
    EXPECT_THAT(updates_by_round(bench), ElementsAre(3, 3, 3));
}

TEST(Rounds, LetAFastUploadPassASlowOneThatHoldsTheMemory) {
    Bench bench({.federation = {.rounds = 1}, .send_at_once = false});
    bench.leader->store.room = 1;
    auto& slow = bench.add("slow");
    auto& fast = bench.add("fast");
    fast.samples_per_step = 0;
    ASSERT_TRUE(bench.run_until(slow, State::answering));
    slow.bytes_per_step = 1;
    fast.samples_per_step = UINT32_MAX;
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(bench.leader->events_of(Event::update_accepted).front().worker, "fast");
}

TEST(Recovery, WaitsForAWorkerThatIsSlowButMakesProgress) {
    const Scenario scenario{.federation = {.rounds = 1, .local_epochs = 500}};
    Bench bench(scenario);
    bench.add("a");
    bench.add("b").samples_per_step = 1;
    ASSERT_TRUE(bench.finish());
    EXPECT_GT(bench.now, 2 * scenario.federation.worker_timeout);
    EXPECT_THAT(updates_by_round(bench), ElementsAre(2));
}

TEST(Recovery, GoesOnWithoutAWorkerThatStallsOrFallsSilent) {
    for (const bool silent : {false, true}) {
        Bench bench({.federation = {.rounds = 1}});
        bench.add("a");
        auto& seat = bench.add("b");
        seat.samples_per_step = 0;
        ASSERT_TRUE(bench.run_until(seat, State::training));
        seat.cut = silent;
        ASSERT_TRUE(bench.run_until([&] { return !bench.leader->results.empty(); }));
        EXPECT_THAT(updates_by_round(bench), ElementsAre(1));
        EXPECT_LT(bench.now, 70'000);
        EXPECT_EQ(bench.leader->events_of(Event::parted).at(0).parting.reason,
                  silent ? Parting::silent : Parting::stalled);
    }
}

TEST(Recovery, EndsARoundAtItsDeadlineOnlyWithAQuorum) {
    for (const float quorum : {0.5F, 1.0F}) {
        Bench bench(
            {.federation = {
                 .rounds = 1, .local_epochs = 40, .quorum = quorum, .round_deadline = 6000}});
        bench.add("a");
        auto& slow = bench.add("b");
        slow.samples_per_step = 1;
        ASSERT_TRUE(bench.finish());
        EXPECT_THAT(updates_by_round(bench), ElementsAre(quorum == 1 ? 2 : 1));
        EXPECT_EQ(bench.leader->events_of(Event::update_rejected).size(), quorum == 1 ? 0U : 1U);
        EXPECT_EQ(slow->state(), State::finished);
    }
}

TEST(Recovery, GoesOnWithATransferFromWhereItBroke) {
    const Scenario scenario{.layers = {dense(400, Activation::relu), dense(3, Activation::softmax)},
                            .federation = {.workers = 1, .rounds = 1}};
    const std::size_t model_bytes = scenario.initial_model().size() * sizeof(float);
    Bench bench(scenario);
    auto& seat = bench.add("a");
    seat.bytes_per_step = 500;
    // No connection lasts for a quarter of the model.
    ASSERT_TRUE(bench.run_until([&] {
        if (bench.now % 600 == 0) bench.hang_up(seat);
        return bench.leader->protocol.ended();
    }));
    EXPECT_EQ(bench.leader->model, undisturbed(scenario, {"a"}));
    EXPECT_EQ(seat.worker->trainings_begun, 1U);
    EXPECT_LT(seat.bytes_down, 2.1 * static_cast<double>(model_bytes));
    EXPECT_LT(seat.bytes_up, 1.3 * static_cast<double>(model_bytes));
}

TEST(Recovery, NeverSplicesTwoDifferentUpdates) {
    const Scenario scenario{.federation = {.workers = 1, .rounds = 1}};
    Bench bench(scenario);
    auto& seat = bench.add("a");
    seat.worker->rows.features[0] = 9;
    seat.bytes_per_step = 100;
    ASSERT_TRUE(bench.run_until(seat, State::answering));
    bench.hang_up(seat);
    seat.worker = std::make_unique<Worker>("a");
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(bench.leader->model, undisturbed(scenario, {"a"}));
}

/// Stops one end after `steps`, and restarts it after `steps_more`. Returns the final model.
std::vector<float> interrupted(const Scenario& scenario, bool leader, int steps, int steps_more) {
    Bench bench(scenario);
    auto& seat = bench.add("a");
    seat.bytes_per_step = 300;
    for (int step = 0; step < steps; ++step) bench.step();
    leader ? bench.leader->protocol.stop(Parting::stopped)
           : seat->leave({.reason = Parting::stopped});
    for (int step = 0; step < steps_more; ++step) bench.step();
    if (leader) bench.restart_leader();
    bench.hang_up(seat);
    if (seat->ended()) seat.worker = std::make_unique<Worker>("a");
    EXPECT_TRUE(bench.finish());
    // A worker that leaves during the farewell is not waited for.
    EXPECT_TRUE(!leader || std::ranges::equal(seat->parameters(), bench.leader->model));
    return bench.leader->model;
}

TEST(Recovery, NeverTakesTheFillerOfAWithdrawnBodyForWeights) {
    for (const CodecType codec : {CodecType::float32, CodecType::float16, CodecType::int8}) {
        const Scenario scenario{
            .layers = {dense(120, Activation::relu), dense(3, Activation::softmax)},
            .federation = {.workers = 1, .rounds = 1, .codec = codec}};
        const std::vector<float> expected = undisturbed(scenario, {"a"});
        Bench calm(scenario);
        calm.add("a").bytes_per_step = 300;
        ASSERT_TRUE(calm.finish());
        for (int steps = 0; steps < calm.now / Bench::step_time - 1; ++steps) {
            // The connection breaks within the filler, or lasts until the goodbye.
            for (const int steps_more : {1, 5}) {
                SCOPED_TRACE(::testing::PrintToString(std::tuple(codec, steps, steps_more)));
                ASSERT_EQ(interrupted(scenario, true, steps, steps_more), expected);
                ASSERT_EQ(interrupted(scenario, false, steps, steps_more), expected);
            }
        }
    }
}

TEST(Recovery, SurvivesARestartOfEitherEndAtEveryStep) {
    const std::vector<float> expected = undisturbed({}, {"a", "b"});
    for (int steps = 0; steps < 30; ++steps) {
        for (const bool of_leader : {true, false}) {
            Bench bench({});
            bench.add("a").bytes_per_step = 100;
            auto& seat = bench.add("b");
            for (int step = 0; step < steps; ++step) bench.step();
            if (of_leader) {
                bench.restart_leader();
            } else {
                bench.hang_up(seat);
                seat.worker = std::make_unique<Worker>("b");
            }
            ASSERT_TRUE(bench.finish()) << steps;
            EXPECT_EQ(bench.leader->model, expected) << steps;
        }
    }
}

TEST(Recovery, SparesAWorkerItsTrainingWhenTheLeaderRestarts) {
    Bench bench({.federation = {.workers = 1, .rounds = 1}});
    auto& seat = bench.add("a");
    seat.bytes_per_step = 50;
    ASSERT_TRUE(bench.run_until(seat, State::answering));
    bench.restart_leader();
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(seat.worker->trainings_begun, 1U);
}

TEST(Recovery, WaitsForTheRestWhenTheFirstWorkerReturnsAfterALongOutage) {
    Bench bench({});
    for (const char* name : {"a", "b"}) bench.add(name);
    ASSERT_TRUE(bench.run_until([&] { return bench.leader->saved.rounds_done == 1; }));
    bench.restart_leader();
    ASSERT_TRUE(bench.run_until([&] {
        bench.seats[0].plugged = bench.now > 200'000;
        bench.seats[1].plugged = bench.now > 250'000;
        return bench.leader->protocol.ended();
    }));
    EXPECT_EQ(bench.leader->model, undisturbed({}, {"a", "b"}));
}

TEST(Recovery, TakesInALateJoinerFromTheNextRound) {
    Bench bench({});
    bench.add("a").bytes_per_step = 20;
    bench.add("b");
    ASSERT_TRUE(bench.run_until(Phase::training));
    bench.add("late");
    ASSERT_TRUE(bench.finish());
    EXPECT_THAT(updates_by_round(bench), ElementsAre(2, 3, 3));
}

TEST(Recovery, ChoosesOthersWhenASampledWorkerIsGone) {
    Bench bench({.federation = {.workers = 4, .rounds = 1, .fraction = 0.25F}});
    for (const char* name : {"a", "b", "c", "d"}) bench.add(name);
    ASSERT_TRUE(bench.run_until(Phase::training));
    auto& chosen = bench.seats[bench.leader->protocol.round().chosen()[0].name[0] - 'a'];
    chosen.plugged = false;
    bench.hang_up(chosen);
    ASSERT_TRUE(bench.finish());
    EXPECT_THAT(updates_by_round(bench), ElementsAre(1));
}

TEST(Recovery, DoesNotWaitForAWorkerThatSaidGoodbye) {
    Bench bench({});
    bench.add("a");
    auto& seat = bench.add("b");
    ASSERT_TRUE(bench.run_until(seat, State::training));
    seat->leave({.reason = Parting::stopped});
    ASSERT_TRUE(bench.finish());
    EXPECT_LT(bench.now, 5000);
}

TEST(Recovery, EndsBothSidesInBoundedTimeWhenTheOtherIsGone) {
    Bench bench({});
    for (const char* name : {"a", "b"}) bench.add(name);
    ASSERT_TRUE(bench.run_until([&] { return bench.leader->saved.rounds_done == 1; }));
    for (auto& seat : bench.seats) {
        seat.plugged = false;
        bench.hang_up(seat);
    }
    ASSERT_TRUE(bench.run_until(Phase::abandoned));
    EXPECT_THAT(bench.now, ::testing::AllOf(::testing::Gt(600'000), ::testing::Lt(602'000)));
    EXPECT_EQ(bench.leader->events_of(Event::below_quorum).size(), 1U);
    ASSERT_TRUE(bench.run_until(bench.seats[0], State::failed));
    EXPECT_LT(bench.now, 610'000);
    EXPECT_EQ(bench.seats[0]->parting().reason, Parting::leader_gone);
}

TEST(Recovery, WaitsForAWorkerThatSaidGoodbyeHoweverLongTheTimeoutIs) {
    Bench bench({.federation = {.workers = 1, .worker_timeout = 900'000}});
    auto& seat = bench.add("a");
    ASSERT_TRUE(bench.run_until(seat, State::training));
    seat->leave({.reason = Parting::stopped});
    ASSERT_TRUE(bench.run_until(Phase::abandoned));
    EXPECT_THAT(bench.now, ::testing::AllOf(::testing::Gt(540'000), ::testing::Lt(602'000)));
}

TEST(Recovery, GivesUpOnAWorkerThatAlwaysResets) {
    Bench bench({.federation = {.workers = 1, .local_epochs = 100}});
    auto& seat = bench.add("a");
    EXPECT_TRUE(bench.run_until([&] {
        if (bench.now % 5000 == 4000) {
            bench.hang_up(seat);
            seat.worker = std::make_unique<Worker>("a");
        }
        return bench.leader->protocol.phase() == Phase::abandoned;
    }));
}

TEST(Recovery, DropsNobodyBecauseTheLeaderItselfWasSuspended) {
    Bench bench({});
    for (const char* name : {"a", "b"}) bench.add(name);
    ASSERT_TRUE(bench.run_until(Phase::training));
    bench.now += 3'600'000;
    ASSERT_TRUE(bench.finish());
    EXPECT_THAT(updates_by_round(bench), ElementsAre(2, 2, 2));
}

TEST(Divergence, StopsTheRunOnlyWhenTheRoundCannotSucceed) {
    for (const int diverging : {1, 2}) {
        Bench bench({.federation = {.workers = 3, .rounds = 1}});
        for (const char* name : {"a", "b", "c"}) bench.add(name);
        for (int index = 0; index < diverging; ++index) {
            std::vector<float>& features = bench.seats[index].worker->rows.features;
            std::fill(features.begin(), features.end(), INFINITY);
        }
        ASSERT_TRUE(bench.run_until(diverging == 1 ? Phase::finished : Phase::all_rejected));
        EXPECT_LT(bench.now, 5000);
        EXPECT_EQ(bench.leader->events_of(Event::update_rejected).at(0).rejection,
                  Rejection::diverged);
        EXPECT_FALSE(check_weights(bench.leader->model));
    }
}

TEST(Rounds, FrozenWeightsMayTakeLongerThanTheTimeoutAndAreNotSentAgain) {
    Scenario scenario{.layers = {frozen(dense(400, Activation::relu)), frozen(dense(8)),
                                 dense(3, Activation::softmax)}};
    scenario.federation.worker_timeout = 5000;
    const std::size_t frozen_bytes =
        measure(scenario.architecture())->frozen_parameters * sizeof(float);
    Bench bench(scenario);
    const auto& fast = bench.add("fast");
    auto& slow = bench.add("slow");
    slow.bytes_per_step = 64;

    ASSERT_TRUE(bench.run_until([&] { return slow.bytes_down > frozen_bytes / 2; }));
    EXPECT_FALSE(bench.leader->protocol.can_wait(*slow.connection));
    ASSERT_TRUE(bench.run_until([&] { return !bench.leader->results.empty(); }));
    EXPECT_GT(bench.now, 4 * scenario.federation.worker_timeout);
    EXPECT_TRUE(bench.leader->protocol.can_wait(*slow.connection));
    EXPECT_EQ(bench.leader->results.back().updates, 2);

    bench.restart_leader();
    ASSERT_TRUE(bench.finish());
    EXPECT_LT(slow.bytes_down, frozen_bytes * 5 / 4);
    EXPECT_TRUE(std::ranges::equal(slow->parameters(), bench.leader->model));
    EXPECT_TRUE(std::ranges::equal(fast->parameters(), bench.leader->model));
}

}  // namespace
}  // namespace fedling::rig
