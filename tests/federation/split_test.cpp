// Split learning: in the core, and as a library's user calls it.

#include <cmath>

#include <gmock/gmock.h>

#include <fedling/codec/activations.hpp>
#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/leader.hpp>

#include "federation/bench.hpp"
#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling::rig {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using Phase = LeaderProtocol::Phase;
using State = WorkerProtocol::State;

constexpr std::array cut_codecs{CodecType::float32, CodecType::float16, CodecType::int8};

TEST(Activations, ComeBackWithinHalfAStepAtAnyScale) {
    Random random(1);
    for (int trial = 0; trial < 300; ++trial) {
        const CodecType codec = cut_codecs[trial % 3];
        const float scale = std::ldexp(1.0F, static_cast<int>(random.below(160)) - 80);
        const float shift = static_cast<float>(random.below(3)) / 2;
        std::vector<float> sent(1 + random.below(200));
        for (float& value : sent)
            value = random.below(4) == 0 ? 0 : (random.uniform() - shift) * scale;
        std::vector<float> values = sent;
        const Rounding rounding = encode_values(codec, values).value();
        const auto bytes = std::as_writable_bytes(std::span(values));
        std::ranges::fill(bytes.subspan(sent.size() * bytes_per_value(codec)), std::byte{0xFF});
        ASSERT_TRUE(decode_values(codec, rounding, values));
        const float slack = std::array{0.0F, 0x1p-11F, 0.501F / 254}[trial % 3] * scale;
        for (std::size_t index = 0; index < sent.size(); ++index) {
            ASSERT_NEAR(values[index], sent[index], sent[index] == 0 ? 0 : slack) << trial;
        }
        sent.back() = trial % 2 == 0 ? NAN : -INFINITY;
        EXPECT_FALSE(encode_values(codec, sent));
    }
}

Scenario split_scenario(CodecType codec = CodecType::float32) {
    return {.layers = {dense(6, Activation::relu), dropout(0.2F), dense(3, Activation::softmax)},
            .federation = {.workers = 3, .rounds = 2, .local_epochs = 2, .split = {1, codec}}};
}

struct Trio : Bench {
    explicit Trio(const Scenario& scenario = split_scenario()) : Bench(scenario) {
        for (const char* name : {"c", "a", "b"}) add(name);
    }

    std::vector<float> final_model() {
        EXPECT_TRUE(finish());
        return leader->model;
    }
    [[nodiscard]] bool run_until_b_has_learnt() {
        return run_until([&] { return seats[2].worker->split.score().samples >= 8; });
    }
};

TEST(SplitLearning, GivesOneModelWhateverBreaksAndRestarts) {
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
        Random random(seed);
        Scenario scenario = split_scenario(cut_codecs[seed % 3]);
        scenario.federation.codec = cut_codecs[random.below(3)];
        scenario.send_at_once = random.below(2) == 0;
        Trio bench(scenario);
        for (Bench::Seat& seat : bench.seats) seat.bytes_per_step = 20 + random.below(200);
        for (int fault = 0; fault < 30 && bench.leader->protocol.rounds_done() < 2; ++fault) {
            Bench::Seat& seat = bench.seats[random.below(3)];
            const std::uint32_t kind = random.below(12);
            kind == 0 ? bench.restart_leader() : bench.hang_up(seat);
            if (kind == 1) seat.worker = std::make_unique<Worker>(std::string(seat->name()));
            for (std::uint32_t steps = random.below(30); steps > 0; --steps) bench.step();
        }
        ASSERT_EQ(bench.final_model(), Trio(scenario).final_model()) << "seed " << seed;
        for (const Leader::Event& event : bench.leader->events_of(LeaderEvent::Type::parted)) {
            ASSERT_NE(event.parting.reason, Parting::malformed)
                << "seed " << seed << ", message " << event.parting.found;
        }
    }
}

TEST(SplitLearning, ForgetsTheHalfTurnOfAWorkerThatLeaves) {
    Trio bench;
    ASSERT_TRUE(bench.run_until_b_has_learnt());
    bench.seats[2]->leave({.reason = Parting::stopped});

    Scenario scenario = split_scenario();
    scenario.federation.workers = 2;
    Bench without_b(scenario);
    without_b.add("a");
    without_b.add("c");
    ASSERT_TRUE(without_b.finish());
    EXPECT_EQ(bench.final_model(), without_b.leader->model);
}

TEST(SplitLearning, WaitsForASlowLinkButNotForAStalledWorker) {
    Scenario scenario = split_scenario();
    scenario.federation.worker_timeout = 2400;
    Trio slow(scenario);
    ASSERT_TRUE(slow.run_until_b_has_learnt());
    for (Bench::Seat& seat : slow.seats) seat.bytes_per_step = 5;  // A gradient takes 2.7 s.
    EXPECT_EQ(slow.final_model(), Trio(scenario).final_model());

    Trio stalled(scenario);
    ASSERT_TRUE(stalled.run_until_b_has_learnt());
    stalled.seats[2].samples_per_step = 0;
    ASSERT_TRUE(stalled.finish());
    EXPECT_EQ(stalled.leader->results.at(0).updates, 2U);
}

TEST(SplitLearning, AWorkerNeedsRoomForItsOwnLayersOnly) {
    Scenario scenario = split_scenario();
    scenario.layers.insert(scenario.layers.end() - 1, {dense(200), dense(200)});
    scenario.federation.workers = 1;
    Bench bench(scenario);
    const Bench::Seat& small = bench.add("a", 16'384);  // The model alone takes 168 KB.
    ASSERT_TRUE(bench.finish());
    EXPECT_TRUE(std::ranges::equal(small->parameters(), std::span(bench.leader->model).first(30)));
}

TEST(SplitLearning, AWorkerThatIsNotBuiltForItSaysSo) {
    Trio bench;
    bench.seats[0].worker->can_split = false;
    ASSERT_TRUE(bench.run_until(bench.seats[0], State::failed));
    EXPECT_EQ(bench.seats[0]->parting().reason, Parting::cannot_split);
}

/// A bench at the moment that worker "a" has its first task, and has sent nothing.
struct FirstTurn : Trio {
    FirstTurn() {
        seats[1].samples_per_step = 0;
        EXPECT_TRUE(run_until(seats[1], State::training));
        task = seats[1]->task().id;
    }

    void send_up(const auto& message, Bytes body) {
        leader->protocol.receive(*seats[1].connection, framed(message));
        leader->protocol.receive(*seats[1].connection, framed_body(body));
    }

    std::uint64_t task = 0;
};

TEST(SplitLearning, ALeaderRefusesABadBatch) {
    struct Case {
        message::Batch batch;
        std::size_t bytes;
        std::uint8_t label = 0;
    };
    constexpr std::size_t row_bytes = 6 * 4 + 2;
    for (Case bad : {Case{{.rows = 0}, 0},
                     {{.rows = 5}, 5 * row_bytes},
                     {{.first = 4, .rows = 1}, row_bytes},
                     {{.epoch = 1, .rows = 1}, row_bytes},
                     {{.rows = 1}, row_bytes - 1},
                     {{.rows = 1}, row_bytes + 1},
                     {{.rows = 1}, row_bytes, 3}}) {
        FirstTurn bench;
        bad.batch.task = bench.task;
        ByteVector body(bad.bytes);
        if (bad.label != 0) body[row_bytes - 2] = std::byte{bad.label};
        bench.send_up(bad.batch, body);
        const auto parted = bench.leader->events_of(LeaderEvent::Type::parted);
        ASSERT_EQ(parted.size(), 1U) << bad.bytes;
        EXPECT_EQ(parted[0].parting.reason, Parting::malformed);
        bench.seats[1].samples_per_step = 1;
        EXPECT_EQ(bench.final_model(), Trio().final_model());
    }
}

TEST(SplitLearning, ALeaderRejectsATurnWithANanOrWithoutBatches) {
    FirstTurn nan;
    nan.send_up(message::Batch{.task = nan.task, .rows = 1}, [] {
        ByteVector body(6 * 4 + 2);
        body[2] = body[3] = std::byte{0xFF};
        return body;
    }());
    EXPECT_THAT(nan.leader->events_of(LeaderEvent::Type::update_rejected),
                ElementsAre(Field(&Leader::Event::rejection, Rejection::diverged)));

    FirstTurn idle;
    idle.seats[1]->finish_training(Trainer::State::finished, {.samples = 12});
    idle.step();
    EXPECT_THAT(idle.leader->events_of(LeaderEvent::Type::update_rejected),
                ElementsAre(Field(&Leader::Event::rejection, Rejection::impossible_examples)));
}

TEST(SplitLearning, AWorkerRefusesABadGradient) {
    struct Case {
        message::Gradient gradient;
        std::size_t bytes;
    };
    constexpr std::size_t batch_bytes = 4 * 6 * 4;
    for (Case bad : {Case{{.first = 4}, batch_bytes},
                     {{.epoch = 1}, batch_bytes},
                     {{.correct = 5}, batch_bytes},
                     {{}, batch_bytes - 1},
                     {{}, batch_bytes + 1}}) {
        FirstTurn bench;
        Bench::Seat& seat = bench.seats[1];
        seat.worker->work();
        ByteVector lost(1000);
        ASSERT_GT(seat->transmit(lost), batch_bytes);
        bad.gradient.task = bench.task;
        seat->receive(framed(bad.gradient));
        seat->receive(framed_body(ByteVector(bad.bytes)));
        EXPECT_EQ(seat->parting().reason, Parting::malformed) << bad.bytes;
    }
}

}  // namespace
}  // namespace fedling::rig

namespace fedling::test {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// Eight features that suit any model, even as words, with three classes or two targets.
Dataset sequences(bool regression) {
    Random random(5);
    std::vector<float> features(45 * 8);
    for (float& value : features) value = static_cast<float>(random.below(4));
    std::vector<std::int64_t> labels;
    std::vector<float> targets;
    for (std::size_t row = 0; row < 45; ++row) {
        labels.push_back(static_cast<std::int64_t>(features[8 * row]) % 3);
        targets.insert(targets.end(), {features[8 * row + 1], -features[8 * row + 2]});
    }
    return regression ? make_dataset(45, features, targets) : make_dataset(45, features, labels);
}

TEST(SplitLearning, WithOneWorkerMatchesTrainAtEveryCut) {
    const Layer classes = dense(3, Activation::softmax);
    const std::vector<JobModel> models{
        {{8},
         {dense(9, Activation::tanh), dropout(0.3F), dense(5, Activation::relu), dropout(0.1F),
          dense(2)}},
        {{4, 2, 1}, {conv2d(3, {2, 1}, Activation::relu), max_pool2d({2, 1}), flatten(), classes}},
        {{8},
         {frozen(dense(6, Activation::relu)), frozen(dense(5)), dense(4, Activation::tanh),
          classes}},
        {{8},
         {embedding(5, 4), conv1d(6, 3, Activation::relu), batch_norm(), max_pool1d(2), lstm(5),
          classes}}};
    for (const JobModel& model : models) {
        const bool regression = model.layers.back() != classes;
        const Dataset rows = sequences(regression);
        for (const Optimizer optimizer : {Optimizer::sgd, Optimizer::adam}) {
            Job job{
                .model = model,
                .training = {.loss = regression ? Loss::mean_squared_error : Loss::cross_entropy,
                             .optimizer = optimizer,
                             .learning_rate = 0.02F,
                             .batch_size = 8,
                             .epochs = 3,
                             .epsilon = 1e-3F},
                .federation = {.workers = 1, .rounds = 3}};
            if (optimizer == Optimizer::adam)
                std::swap(job.federation.rounds, job.federation.local_epochs);
            const Model expected = train(job, rows, {.threads = 1}).model;
            for (std::uint8_t& cut = job.federation.split.cut; ++cut < model.layers.size();) {
                if (model.layers[cut - 1].frozen) continue;
                EXPECT_THAT(simulate(job, rows, {.threads = 1}).model.contents().parameters,
                            Pointwise(FloatNear(2e-5F), expected.contents().parameters))
                    << model.layers.size() << " layers, cut " << +cut;
            }
        }
    }
}

TEST(SplitLearning, ALeaderMatchesTheSimulationWithKeysAndAcrossARestart) {
    Job job = small_job(3, 6);
    job.federation.split = {1, CodecType::int8};
    job.federation.codec = CodecType::compact;
    const std::vector<Dataset> shards{blobs(1), blobs(2), blobs(3)};
    const TrainResult expected = simulate(job, shards, blobs(4), {.threads = 2});
    EXPECT_EQ(expected.test->accuracy, 1);

    const TempDir directory;
    const Key fleet = Key::new_fleet();
    std::optional<Leader> leader;
    LeaderOptions options{.listen = {any_port}, .key = fleet, .out = directory / "r"};
    options.on_round = [&](const RoundReport& report) {
        if (report.round == 3) leader->stop();
    };
    leader.emplace(job, tcp(), options);
    Crew crew;
    auto& first = crew.add(*leader, shards[0], {.key = fleet.for_worker("worker-0")});
    crew.add(*leader, shards[1], {.key = fleet.for_worker("worker-1")});
    crew.add(*leader, shards[2], {.key = fleet.for_worker("worker-2")});
    EXPECT_THAT(refusal<Stopped>([&] { return leader->run(); }), HasSubstr("again to resume"));
    options.listen = leader->listening();
    leader.emplace(job, tcp(), options);
    EXPECT_EQ(leader->run().model.contents(), expected.model.contents());
    const Model front = first.get();
    EXPECT_TRUE(std::ranges::equal(front.parameters(), expected.model.parameters().first(24)));
    EXPECT_EQ(front.predict(blobs(4)).columns, 8U);
}

TEST(SplitLearning, ALeaderMayBeAWorkerToo) {
    Job job = small_job(1);
    job.federation.split.cut = 1;
    EXPECT_EQ(Leader(job, tcp(), {.data = blobs(1)}).run().model.contents(),
              simulate(job, blobs(1)).model.contents());
}

TEST(SplitLearning, ExplainsAJobThatItCannotRun) {
    const auto refusal_of = [](auto change) {
        Job job = small_job();
        job.federation.split.cut = 1;
        change(job);
        return refusal<Error>([&] { return simulate(job, blobs(1)); });
    };
    EXPECT_THAT(refusal_of([](Job& job) { job.federation.split.cut = 2; }),
                HasSubstr("no layer that learns"));
    EXPECT_THAT(refusal_of([](Job& job) { job.federation.split.codec = CodecType::compact; }),
                HasSubstr("split.codec"));
    EXPECT_THAT(refusal_of([](Job& job) { job.federation.strategy = StrategyType::median; }),
                HasSubstr("takes turns"));
    EXPECT_THAT(refusal_of([](Job& job) { job.federation.held_out = 0.2; }),
                HasSubstr("whole model"));
    EXPECT_THAT(refusal_of([](Job& job) { job.training.learning_rate = 1e30F; }),
                HasSubstr("training.learning_rate"));
}

}  // namespace
}  // namespace fedling::test
