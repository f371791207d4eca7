// What a federation does with each codec.

#include <gtest/gtest.h>

#include "federation/bench.hpp"

namespace fedling::rig {
namespace {

using State = WorkerProtocol::State;

constexpr std::array lossy_codecs{CodecType::float16, CodecType::int8, CodecType::compact};

Scenario with(CodecType codec, std::uint32_t workers, std::uint32_t rounds) {
    return {.layers = {dense(60, Activation::relu), dense(3, Activation::softmax)},
            .federation = {.workers = workers, .rounds = rounds, .codec = codec}};
}

bool has_leaders_model(const Bench& bench, const Bench::Seat& seat) {
    return text_of(std::as_bytes(seat->parameters())) ==
           text_of(std::as_bytes(std::span(bench.leader->model)));
}

/// Runs to the end, and checks every model that a worker is about to train, and the last one.
void finish_in_step(Bench& bench) {
    EXPECT_TRUE(bench.run_until([&] {
        for (const Bench::Seat& seat : bench.seats) {
            if (seat->state() != State::training && seat->state() != State::finished) continue;
            EXPECT_TRUE(has_leaders_model(bench, seat)) << seat->name();
        }
        return bench.leader->protocol.phase() == LeaderProtocol::Phase::finished;
    }));
    for (const Bench::Seat& seat : bench.seats) EXPECT_EQ(seat->state(), State::finished);
    for (const Leader::Event& event : bench.leader->events) {
        EXPECT_NE(event.parting.reason, Parting::malformed);
        EXPECT_NE(event.type, LeaderEvent::Type::update_rejected);
    }
}

void run_to_round(Bench& bench, const Bench::Seat& seat, std::uint32_t round) {
    ASSERT_TRUE(bench.run_until(
        [&] { return seat->task().round == round && seat->state() == State::training; }));
}

TEST(Codecs, LeaveNoDriftWhoeverIsSampled) {
    for (const CodecType codec : lossy_codecs) {
        for (const StrategyType strategy : {StrategyType::fedavg, StrategyType::replace}) {
            Scenario scenario = with(codec, 5, 30);
            scenario.federation.fraction = 0.4F;
            scenario.federation.strategy = strategy;
            Bench bench(scenario);
            for (const char* name : {"a", "b", "c", "d", "e"}) bench.add(name).bytes_per_step = 301;
            finish_in_step(bench);
            const RoundResult& last = bench.leader->results.back();
            EXPECT_GT(last.correct, last.examples * 9 / 10);
        }
    }
}

TEST(Codecs, SendTheirShareOfTheBytes) {
    const auto bytes_with = [](CodecType codec) {
        Scenario scenario = with(codec, 1, 10);
        scenario.layers.insert(scenario.layers.begin(), dense(60, Activation::relu));
        Bench bench(scenario);
        const Bench::Seat& seat = bench.add("a");
        finish_in_step(bench);
        return static_cast<double>(seat.bytes_up + seat.bytes_down);
    };
    const double plain = bytes_with(CodecType::float32);
    EXPECT_NEAR(plain / bytes_with(CodecType::float16), 2, 0.05);
    EXPECT_NEAR(plain / bytes_with(CodecType::int8), 4, 0.15);
    EXPECT_GT(plain / bytes_with(CodecType::compact), 20);
}

TEST(Codecs, CatchUpWithDeltasUnlessTheModelIsShorter) {
    for (const auto& [missed, form] :
         {std::pair(1U, CodecType::int8), std::pair(6U, CodecType::float32)}) {
        Scenario scenario = with(CodecType::int8, 2, 12);
        scenario.federation.worker_timeout = 2000;
        Bench bench(scenario);
        const Bench::Seat& steady = bench.add("a");
        Bench::Seat& absent = bench.add("b");
        run_to_round(bench, absent, 2);
        absent.plugged = false;
        bench.hang_up(absent);
        run_to_round(bench, steady, 2 + missed);
        absent.plugged = true;
        run_to_round(bench, absent, 3 + missed);
        EXPECT_EQ(absent->task().codec, form);
        EXPECT_TRUE(has_leaders_model(bench, absent));
        run_to_round(bench, absent, 4 + missed);
        EXPECT_TRUE(absent->task().from_held);
    }
}

TEST(Codecs, TakeARestartedWorkerThroughAllTheDeltasFromZero) {
    Bench bench(with(CodecType::compact, 1, 6));
    Bench::Seat& seat = bench.add("a");
    run_to_round(bench, seat, 4);
    bench.hang_up(seat);
    seat.worker = std::make_unique<Worker>("a");
    run_to_round(bench, seat, 4);
    EXPECT_EQ(seat->task().codec, CodecType::compact);
    EXPECT_FALSE(seat->task().from_held);
    finish_in_step(bench);
}

TEST(Codecs, LetAWorkerWithoutMemoryForThemUseFloat32) {
    for (const CodecType codec : lossy_codecs) {
        Bench bench(with(codec, 2, 4));
        const Bench::Seat& large = bench.add("a");
        const Bench::Seat& small = bench.add("b");
        small.worker->has_codec_memory = false;
        finish_in_step(bench);
        EXPECT_EQ(large->task().codec, codec);
        EXPECT_EQ(small->task().codec, CodecType::float32);
        EXPECT_EQ(small.worker->trainings_begun, 4U);
        EXPECT_EQ(bench.leader->events_of(LeaderEvent::Type::fell_back).size(), 1U);
    }
}

TEST(Codecs, GiveOneModelWheneverTheLeaderRestarts) {
    const auto model_after = [](int steps) {
        Bench bench(with(CodecType::compact, 2, 4));
        for (const char* name : {"a", "b"}) bench.add(name).bytes_per_step = 100;
        for (int step = 0; step < steps; ++step) bench.step();
        if (bench.leader->saved.rounds_done < 4) bench.restart_leader();
        EXPECT_TRUE(bench.finish());
        return bench.leader->model;
    };
    const std::vector<float> calm = model_after(0);
    for (int steps = 1; steps < 50; ++steps) EXPECT_EQ(model_after(steps), calm) << steps;
}

TEST(Codecs, LetTrainingOutlastAConnectionThoughItsTaskHadNoChanges) {
    Scenario scenario = with(CodecType::int8, 2, 1);
    scenario.federation.quorum = 1;
    Bench bench(scenario);
    Bench::Seat& seat = bench.add("a");
    Bench::Seat& other = bench.add("b");
    run_to_round(bench, other, 1);
    other->leave({.reason = Parting::stopped});
    ASSERT_TRUE(bench.run_until(LeaderProtocol::Phase::below_quorum));
    other.worker = std::make_unique<Worker>("b");
    seat.samples_per_step = 0;
    run_to_round(bench, seat, 1);
    bench.hang_up(seat);
    seat.samples_per_step = 1;
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(seat.worker->trainings_begun, 2U);
}

TEST(Codecs, CatchADamagedDeltaBeforeAnyTraining) {
    Bench bench(with(CodecType::int8, 1, 3));
    const Bench::Seat& seat = bench.add("a");
    run_to_round(bench, seat, 1);
    bool damaged = false;
    bench.tamper_down = [&](MutableBytes bytes) {
        if (bytes.size() > 200 && !std::exchange(damaged, true)) bytes[100] ^= std::byte{1};
    };
    run_to_round(bench, seat, 2);
    EXPECT_EQ(seat->parting().reason, Parting::malformed);
    EXPECT_TRUE(has_leaders_model(bench, seat));
}

TEST(Codecs, KeepOnlyTheResidualOfAnUpdateThatCounted) {
    const Scenario scenario = with(CodecType::compact, 1, 3);
    const std::vector<float> model = scenario.initial_model();
    const auto second_update = [&](bool sends_first, std::uint32_t counted_in) {
        ByteVector memory(WorkerCodec::memory_bytes(CodecType::compact, model.size()));
        WorkerCodec codec({CodecType::compact}, scenario.architecture(), model.size(), memory);
        std::vector<float> parameters(model.size());
        std::string update;
        for (std::uint32_t round = sends_first ? 1 : 2; round <= 2; ++round) {
            EXPECT_TRUE(codec.begin_download(CodecType::float32, false, parameters) &&
                        codec.write(std::as_bytes(std::span(model))) && codec.end_download());
            codec.settle(round == 2 ? counted_in : 0);
            std::copy_n(train_alone(scenario, "a", round, model).begin(), model.size(),
                        parameters.begin());
            codec.begin_upload(round, 0);
            update.clear();
            for (Bytes run; !(run = codec.next()).empty();) update += text_of(run);
        }
        return update;
    };
    EXPECT_EQ(second_update(true, 0), second_update(false, 0));
    EXPECT_NE(second_update(true, 1), second_update(false, 1));
}

}  // namespace
}  // namespace fedling::rig
