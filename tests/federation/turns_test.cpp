// A leader whose transport has fewer connections than workers.

#include <gtest/gtest.h>

#include "federation/bench.hpp"

namespace fedling::rig {
namespace {

using Phase = LeaderProtocol::Phase;
using Event = LeaderEvent::Type;

void add_workers(Bench& bench) {
    for (const char* name : {"a", "b", "c", "d", "e"}) bench.add(name);
}

/// Connects one worker at a time, for `turn` each. The one called `gone` misses its turns after
/// the leader has finished `rounds_before_gone`.
bool finish_in_turns(Bench& bench, Milliseconds turn, const std::string& gone = "",
                     std::uint32_t rounds_before_gone = 0) {
    LeaderProtocol& leader = bench.leader->protocol;
    leader.excuse_absences(static_cast<Milliseconds>(bench.seats.size()) * turn);
    for (Bench::Seat& seat : bench.seats) seat.plugged = false;
    for (int lap = 0; lap < 40 && !leader.ended(); ++lap) {
        for (Bench::Seat& seat : bench.seats) {
            seat.plugged = seat->name() != gone || leader.rounds_done() < rounds_before_gone;
            for (const Instant end = bench.now + turn; bench.now < end;) bench.step();
            if (seat.connection) {
                EXPECT_TRUE(leader.can_wait(*seat.connection));
                leader.set_aside(*seat.connection);
            }
            seat.connection.reset();
            seat.plugged = false;
            seat->disconnect();
        }
        while (leader.next_to_serve()) {
        }
    }
    return leader.phase() == Phase::finished;
}

TEST(TakingTurns, GivesTheSameModelThoughALapOutlastsTheTimeout) {
    for (const StrategyType strategy : {StrategyType::fedavg, StrategyType::replace}) {
        const Scenario scenario{
            .federation = {
                .workers = 5, .rounds = 2, .strategy = strategy, .worker_timeout = 5000}};
        Bench together(scenario);
        add_workers(together);
        ASSERT_TRUE(together.finish());

        Bench in_turn(scenario);
        add_workers(in_turn);
        ASSERT_TRUE(finish_in_turns(in_turn, 3000));
        EXPECT_EQ(in_turn.leader->model, together.leader->model);
        EXPECT_TRUE(in_turn.leader->events_of(Event::lapsed).empty());
        EXPECT_EQ(in_turn.leader->events_of(Event::joined).size(), 5U);
        for (const auto& event : in_turn.leader->events_of(Event::parted)) {
            EXPECT_EQ(event.parting.reason, Parting::finished);
        }
    }
}

TEST(TakingTurns, AWorkerThatMissesItsTurnsIsGivenUp) {
    Bench bench({.federation = {.workers = 5, .rounds = 3, .worker_timeout = 5000}});
    add_workers(bench);
    ASSERT_TRUE(finish_in_turns(bench, 3000, "c", 1));
    ASSERT_EQ(bench.leader->events_of(Event::lapsed).size(), 1U);
    EXPECT_EQ(bench.leader->events_of(Event::lapsed)[0].worker, "c");
    EXPECT_EQ(bench.leader->results.back().updates, 4U);
}

TEST(TakingTurns, AWorkerSetAsideBeforeRoundOneCountsOnlyForAWhile) {
    Bench bench({.federation = {.workers = 2, .worker_timeout = 5000}});
    Bench::Seat& seat = bench.add("a");
    LeaderProtocol& leader = bench.leader->protocol;
    ASSERT_TRUE(bench.run_until([&] { return leader.gathered() == 1; }));
    leader.set_aside(*seat.connection);
    seat.connection.reset();
    seat.plugged = false;
    const Instant left_at = bench.now;
    ASSERT_TRUE(bench.run_until([&] { return leader.gathered() == 0; }));
    EXPECT_NEAR(static_cast<double>(bench.now - left_at), 5000, 500);
}

}  // namespace
}  // namespace fedling::rig
