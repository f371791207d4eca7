#include "ble/turns.hpp"

#include <random>

#include <gtest/gtest.h>

namespace fedling::ble {
namespace {

/// An adapter that has `links` connections, and peers that are always in range.
struct Air {
    struct Peer {
        bool is_busy = false;
        bool is_broken = false;
        bool is_linked = false;
        std::uint64_t bytes = 0;
        Instant left_at = 0;
        int turns = 0;
    };

    Air(std::size_t adapter_links, std::size_t count) : links(adapter_links) {
        for (std::size_t index = 0; index < count; ++index) peers[std::to_string(index)];
    }

    void run(Milliseconds duration) {
        std::set<std::string> all;
        for (const auto& entry : peers) all.insert(entry.first);
        for (const Instant end = now + duration; now < end; now += 200) {
            turns.set_in_range(all, now);
            for (auto& [address, peer] : peers) {
                if (peer.is_busy) peer.bytes += 500;
                if (peer.is_linked)
                    turns.observe(address, Connection::Need::can_wait, peer.bytes, now);
            }
            while (const auto address = turns.next_to_leave(now)) {
                peers[*address].is_linked = false;
                peers[*address].left_at = now;
                --linked;
                turns.release(*address, Outcome::turn_over, now);
            }
            while (const auto address = turns.next_to_call(now)) call(*address);
        }
    }

    void call(const std::string& address) {
        Peer& peer = peers[address];
        if (peer.is_broken || linked == links) {
            turns.release(address, Outcome::unreachable, now);
            return;
        }
        unexcused = std::max(unexcused, now - peer.left_at - turns.longest_wait(now));
        ++linked;
        ++peer.turns;
        peer.is_linked = true;
        turns.observe(address, Connection::Need::unproven, peer.bytes, now);
    }

    std::size_t links;
    std::size_t linked = 0;
    std::map<std::string, Peer> peers;
    Turns turns{8};
    Instant now = 0;
    Milliseconds unexcused = 0;  ///< The most of an absence that a leader would count.
};

TEST(Turns, NoOneLeavesWhileThereIsRoom) {
    Air air(8, 8);
    air.run(600'000);
    for (const auto& entry : air.peers) EXPECT_EQ(entry.second.turns, 1);
    EXPECT_EQ(air.turns.longest_wait(air.now), 0);
}

TEST(Turns, EveryPeerGetsItsShareWhateverTheAdapterHas) {
    std::minstd_rand random(5);  // NOLINT(bugprone-random-generator-seed)
    for (int trial = 0; trial < 25; ++trial) {
        const std::size_t links = 1 + random() % 8;
        const std::size_t count = links + 1 + random() % 12;
        SCOPED_TRACE(testing::Message() << count << " peers on " << links << " links");
        Air air(links, count);
        for (auto& entry : air.peers) entry.second.is_busy = random() % 3 == 0;
        constexpr int laps = 2;
        const auto lap =
            static_cast<Milliseconds>(count / links + 1) * (Turns::longest_turn + 1000);
        air.run(laps * lap);
        for (const auto& entry : air.peers) EXPECT_GE(entry.second.turns, laps);
        EXPECT_LE(air.unexcused, 0);
    }
}

TEST(Turns, AnIdlePeerMakesWayBeforeABusyOne) {
    Air air(2, 3);
    air.peers["0"].is_busy = true;
    air.run(Turns::longest_turn - 1000);
    EXPECT_EQ(air.peers["0"].turns, 1);
    EXPECT_GT(air.peers["1"].turns, 5);
    EXPECT_GT(air.peers["2"].turns, 5);
}

TEST(Turns, APeerThatCannotConnectIsNotTakenForAFullAdapter) {
    Air air(8, 4);
    air.peers["3"].is_broken = true;
    air.run(600'000);
    EXPECT_EQ(air.linked, 3U);
    int turns = 0;
    for (const auto& entry : air.peers) turns += entry.second.turns;
    EXPECT_LT(turns, 20);
}

TEST(Turns, AnUnwantedPeerIsLeftAloneForLongerEachTime) {
    Turns turns(8);
    Instant now = 0;
    turns.set_in_range({"stranger"}, now);
    ASSERT_TRUE(turns.next_to_call(now));
    for (const Milliseconds rest : {10'000, 20'000, 40'000}) {
        turns.release("stranger", Outcome::unwanted, now);
        now += rest;
        EXPECT_FALSE(turns.next_to_call(now - 1));
        EXPECT_EQ(turns.longest_wait(now), 0);
        ASSERT_TRUE(turns.next_to_call(now));
    }
}

}  // namespace
}  // namespace fedling::ble
