#include <cmath>
#include <functional>

#include <gmock/gmock.h>

#include "federation/bench.hpp"

namespace fedling::rig {
namespace {

using ::testing::ElementsAre;
using Phase = LeaderProtocol::Phase;
using State = WorkerProtocol::State;
using Event = LeaderEvent::Type;

std::vector<std::string> texts(LabelList list) {
    std::vector<std::string> labels;
    for (const std::string_view label : list) labels.emplace_back(label);
    return labels;
}

/// An update as a worker would send it, for a test to spoil.
struct Answer {
    message::Update header;
    std::vector<float> weights;
    int copies = 1;
};

Answer take_answer(Bench::Seat& seat) {
    seat.worker->work();
    ByteVector bytes(4096);
    Bytes sent = std::span(bytes).first(seat->transmit(bytes));
    MessageReader reader;
    const auto header = message::parse<message::Update>(reader.next(sent).value().payload);
    return {header.value(), {seat->parameters().begin(), seat->parameters().end()}};
}

TEST(BadUpdates, AreRefusedByNameAndTheRoundGoesOn) {
    const std::pair<Rejection, std::function<void(Answer&)>> cases[] = {
        {Rejection::not_finite, [](Answer& a) { a.weights.back() = NAN; }},
        {Rejection::not_finite, [](Answer& a) { a.weights[3] = -INFINITY; }},
        {Rejection::not_finite, [](Answer& a) { a.header.loss = NAN; }},
        {Rejection::out_of_range, [](Answer& a) { a.weights[0] = -65'537; }},
        {Rejection::wrong_size, [](Answer& a) { a.weights.resize(1); }},
        {Rejection::wrong_size, [](Answer& a) { a.weights.push_back(0); }},
        {Rejection::wrong_round, [](Answer& a) { a.header.round = 2; }},
        {Rejection::wrong_round, [](Answer& a) { a.header.round = 0; }},
        {Rejection::wrong_round, [](Answer& a) { a.header.task ^= 2; }},
        {Rejection::wrong_job, [](Answer& a) { a.header.agreement ^= 2; }},
        {Rejection::duplicate, [](Answer& a) { a.copies = 2; }},
        {Rejection::impossible_examples, [](Answer& a) { a.header.examples = 0; }},
        {Rejection::impossible_examples, [](Answer& a) { ++a.header.examples; }},
    };
    const Scenario scenario{.federation = {.rounds = 1}};
    for (const auto& [expected, spoil] : cases) {
        SCOPED_TRACE(static_cast<int>(expected));
        Bench bench(scenario);
        auto& bad = bench.add("bad");
        bench.add("good").bytes_per_step = 20;
        ASSERT_TRUE(bench.run_until(bad, State::training));
        Answer answer = take_answer(bad);
        spoil(answer);
        for (int copy = 0; copy < answer.copies; ++copy) {
            bench.leader->protocol.receive(*bad.connection, framed(answer.header));
            bench.leader->protocol.receive(*bad.connection,
                                           framed_body(std::as_bytes(std::span(answer.weights))));
        }
        ASSERT_TRUE(bench.finish());

        const auto rejected = bench.leader->events_of(Event::update_rejected);
        ASSERT_EQ(rejected.size(), 1U);
        EXPECT_EQ(rejected[0].worker, "bad");
        EXPECT_EQ(rejected[0].rejection, expected);
        EXPECT_EQ(bench.leader->results.at(0).updates, answer.copies == 2 ? 2U : 1U);
        if (answer.copies == 2) continue;
        EXPECT_THAT(
            bench.leader->model,
            ::testing::Pointwise(::testing::FloatNear(1.2e-7F),
                                 train_alone(scenario, "good", 1, scenario.initial_model())));
    }
}

/// What a worker makes of the leader's answer to `bytes` on a new connection.
message::Goodbye answer_to(const ByteVector& bytes, std::string_view proven_name = {}) {
    Leader leader({});
    const ConnectionId connection = *leader.protocol.connect(proven_name);
    leader.protocol.receive(connection, bytes);
    Worker worker("a");
    worker.protocol.connect();
    ByteVector answer(256);
    answer.resize(leader.protocol.transmit(connection, answer));
    worker.protocol.receive(answer);
    EXPECT_TRUE(leader.protocol.wants_close(connection));
    EXPECT_EQ(leader.events.at(0).parting.reason, worker.protocol.parting().reason);
    EXPECT_TRUE(leader.protocol.roster().by_name().empty());
    return worker.protocol.parting();
}

TEST(Joining, AWrongVersionIsExplainedAtBothEnds) {
    const ByteVector other_layout{std::byte{1}, std::byte{2}, std::byte{0}, std::byte{9},
                                  std::byte{0}};
    for (const ByteVector& hello :
         {framed(message::Hello{.version = 9, .name = {"a"}}), other_layout}) {
        const message::Goodbye why = answer_to(hello);
        EXPECT_EQ(why.reason, Parting::wrong_version);
        EXPECT_EQ(why.found, 9U);
        EXPECT_EQ(why.limit, protocol_version);
    }
}

TEST(Joining, ANameMustBeThatOfTheKey) {
    const message::Goodbye why = answer_to(framed(message::Hello{.name = {"b"}}), "a");
    EXPECT_EQ(why.reason, Parting::wrong_name);
    EXPECT_EQ(why.label.text(), "a");
}

TEST(Joining, OversizedAndUntimelyMessagesAreRefusedAtOnce) {
    ByteVector huge_summary = framed(message::Hello{.name = {"a"}});
    for (const std::byte byte : framed(message::Summary{limits::document_bytes + 1})) {
        huge_summary.push_back(byte);
    }
    const ByteVector long_hello{std::byte{1}, std::byte{129}, std::byte{0}};
    for (const ByteVector& bytes :
         {huge_summary, long_hello, framed(message::Hello{}), framed(message::Update{})}) {
        EXPECT_EQ(answer_to(bytes).reason, Parting::malformed);
    }
}

TEST(Joining, ASilentStrangerIsDropped) {
    Bench bench({});
    const ConnectionId stranger = *bench.leader->protocol.connect({});
    ASSERT_TRUE(bench.run_until([&] { return bench.leader->protocol.wants_close(stranger); }));
    EXPECT_LT(bench.now, 31'000);
}

TEST(Joining, TheNewerOfTwoNamesakesStays) {
    Bench bench({});
    const auto& older = bench.add("a");
    const auto& newer = bench.add("a");
    bench.add("b");
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(older->parting().reason, Parting::replaced);
    EXPECT_EQ(newer->state(), State::finished);
}

TEST(Joining, AFullLeaderSaysSo) {
    Bench bench({.federation = {.workers = 1, .rounds = 9}});
    for (const char* name : {"a", "b", "c", "d"}) bench.add(name);
    ASSERT_TRUE(bench.finish());
    EXPECT_EQ(bench.seats[3]->parting().reason, Parting::no_room);
    EXPECT_EQ(bench.seats[3]->parting().limit, 3U);
}

TEST(Joining, BothEndsLearnThatTheModelDoesNotFit) {
    Bench bench({});
    const auto& seat = bench.add("tiny", 220);
    ASSERT_TRUE(bench.run_until([&] { return !bench.leader->events.empty(); }));
    for (const message::Goodbye& why : {seat->parting(), bench.leader->events[0].parting}) {
        EXPECT_EQ(why.reason, Parting::model_too_large);
        EXPECT_GT(why.found, 220U);
        EXPECT_EQ(why.limit, 220U);
    }
}

TEST(Schema, UnitesTheClassesAndPoolsMomentsByColumnName) {
    Bench bench({});
    const auto column = [](double mean) { return Moments{.count = 2, .mean = mean, .m2 = 2}; };
    bench.add("b").worker->summary = summary_bytes(2, {"10", "cat"}, {"z", "y", "x", "w"},
                                                   {column(4), column(3), column(2), column(1)});
    bench.add("a").worker->summary = summary_bytes(2, {"2", "10"}, {"w", "x", "y", "z"},
                                                   {column(3), column(2), column(3), column(4)});
    ASSERT_TRUE(bench.run_until(Phase::training));
    const SummaryView pooled = *parse_summary(bench.leader->pooled);
    EXPECT_EQ(pooled.rows, 4U);
    EXPECT_THAT(texts(pooled.layout.classes), ElementsAre("2", "10", "cat"));
    EXPECT_THAT(texts(pooled.layout.columns), ElementsAre("w", "x", "y", "z"));
    EXPECT_EQ(pooled.moments[0], (Moments{4, 2, 8}));
    EXPECT_EQ(pooled.moments[3], (Moments{4, 4, 4}));
}

TEST(Schema, RefusesTheOddWorkerEvenIfItIsFirst) {
    Bench bench({.federation = {.workers = 3}});
    const auto& odd = bench.add("a");
    odd.worker->summary = summary_bytes(30, {"0"}, {"w", "x", "y", "id"});
    for (const char* name : {"b", "c"}) {
        bench.add(name).worker->summary = summary_bytes(30, {"0"}, {"w", "x", "y", "z"});
    }
    ASSERT_TRUE(bench.run_until(odd, State::failed));
    EXPECT_EQ(odd->parting().reason, Parting::unknown_column);
    EXPECT_EQ(odd->parting().label.text(), "id");
    EXPECT_EQ(bench.leader->protocol.phase(), Phase::gathering);
    bench.add("d");
    EXPECT_TRUE(bench.finish());
}

TEST(Schema, RefusesALateWorkerThatDoesNotFitIt) {
    const std::tuple<ByteVector, Parting, std::string_view> cases[] = {
        {summary_bytes(9, {"1", "owl"}), Parting::unknown_class, "owl"},
        {summary_bytes(9, {"1"}, {"w", "x", "y", "t"}), Parting::unknown_column, "t"},
        {summary_bytes(9, {"1"}, {"w", "x", "z"}), Parting::missing_column, "y"},
    };
    for (const auto& [summary, reason, label] : cases) {
        Bench bench({.federation = {.workers = 1, .rounds = 9}});
        bench.add("a").worker->summary = summary_bytes(30, {"0", "1", "2"}, {"w", "x", "y", "z"});
        ASSERT_TRUE(bench.run_until(Phase::training));
        const auto& late = bench.add("late");
        late.worker->summary = summary;
        ASSERT_TRUE(bench.finish());
        EXPECT_EQ(late->parting().reason, reason);
        EXPECT_EQ(late->parting().label.text(), label);
        EXPECT_EQ(bench.leader->events_of(Event::parted).at(0).worker, "late");
    }
}

TEST(Schema, HasNoRoomForMoreClassesThanOutputs) {
    Bench bench({});
    bench.add("a");
    bench.add("b").worker->summary = summary_bytes(9, {"1", "3"});
    ASSERT_TRUE(bench.run_until(Phase::stopped));
    EXPECT_EQ(bench.leader->pool_fault->label.text(), "3");
}

TEST(Schema, RefusesASummaryThatWouldPoisonTheScaling) {
    const Moments fine{.count = 2, .mean = 1, .m2 = 1};
    EXPECT_TRUE(parse_summary(summary_bytes(2, {"0"}, {}, {fine, fine, fine, fine})));
    EXPECT_FALSE(parse_summary(summary_bytes(2, {"0"}, {}, {fine, fine, fine})));
    EXPECT_FALSE(parse_summary(summary_bytes(0)));
    EXPECT_FALSE(parse_summary(summary_bytes(limits::rows + 1)));
    for (const Moments bad : {Moments{3, 1, 1}, Moments{2, NAN, 1}, Moments{2, 1e300, 1},
                              Moments{2, 1, -1}, Moments{2, 1, INFINITY}}) {
        EXPECT_FALSE(parse_summary(summary_bytes(2, {"0"}, {}, {fine, fine, fine, bad})));
    }
}

TEST(Name, IsCutBetweenCharacters) {
    const std::string text = std::string(63, 'x') + "é";
    EXPECT_EQ(Name(text).text(), text.substr(0, 63));
}

}  // namespace
}  // namespace fedling::rig
