#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "link/test_end.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Two sessions on a reliable medium, and a capture of each direction.
struct Conversation {
    Conversation(const LinkKey* worker_key, const LinkKey* leader_key)
        : worker({.role = Role::worker, .key = worker_key}),
          leader({.role = Role::leader, .key = leader_key}) {
        worker.message = "weights from the worker";
        leader.message = "weights from the leader";
    }

    /// Flips one bit of the byte at the given offset of each direction.
    void run(std::size_t alter_up = SIZE_MAX, std::size_t alter_down = SIZE_MAX) {
        for (int flight = 0; flight < 3; ++flight) {
            carry(worker, leader, up, alter_up);
            carry(leader, worker, down, alter_down);
        }
    }

    static void carry(TestEnd& from, TestEnd& to, std::string& capture, std::size_t altered) {
        const std::size_t start = capture.size();
        capture += from.output();
        if (altered >= start && altered < capture.size()) capture[altered] ^= 1;
        to.input(std::string_view(capture).substr(start));
    }

    TestEnd worker;
    TestEnd leader;
    std::string up;
    std::string down;
};

struct Channel : ::testing::Test, TestKeys {};

TEST_F(Channel, PlainTextCostsSixBytesEachWay) {
    Conversation plain(nullptr, nullptr);
    plain.run();
    EXPECT_EQ(plain.up, std::string("FDLW\1\0", 6) + plain.worker.message);
    EXPECT_EQ(plain.down, std::string("FDLL\1\0", 6) + plain.leader.message);
    EXPECT_EQ(plain.leader.received, plain.worker.message);
    EXPECT_EQ(plain.leader.name, "");
}

TEST_F(Channel, AKeyProvesTheNameAndACaptureShowsNoPlainText) {
    Conversation keyed(&worker, &fleet);
    keyed.run();
    EXPECT_EQ(keyed.leader.name, "board-7");
    EXPECT_EQ(keyed.leader.received, keyed.worker.message);
    EXPECT_EQ(keyed.worker.received, keyed.leader.message);
    EXPECT_THAT(keyed.up + keyed.down, Not(HasSubstr("weig")));
}

TEST_F(Channel, BothEndsNameEachMismatchAndNeitherSendsData) {
    const Secret other_secret{};
    const std::string_view revoked[] = {"board-6", "board-7"};
    const LinkKey other_fleet = LinkKey::of_fleet(other_secret, revoked);
    const LinkKey revoking = LinkKey::of_fleet(fleet_secret, revoked);
    const LinkKey impostor = LinkKey::of_worker(worker_secret, "board-8");
    const struct {
        const LinkKey* worker_key;
        const LinkKey* leader_key;
        LinkEnd at_worker;
        LinkEnd at_leader;
    } cases[] = {
        {&worker, nullptr, LinkEnd::no_key_at_peer, LinkEnd::no_key_here},
        {nullptr, &fleet, LinkEnd::no_key_here, LinkEnd::no_key_at_peer},
        {&worker, &other_fleet, LinkEnd::wrong_key, LinkEnd::wrong_key},
        {&impostor, &fleet, LinkEnd::wrong_key, LinkEnd::wrong_key},
        {&worker, &revoking, LinkEnd::revoked, LinkEnd::revoked},
    };
    for (const auto& test : cases) {
        Conversation refused(test.worker_key, test.leader_key);
        refused.run();
        EXPECT_THAT(refused.worker.failures, ElementsAre(test.at_worker));
        EXPECT_THAT(refused.leader.failures, ElementsAre(test.at_leader));
        EXPECT_EQ(refused.worker.streams + refused.leader.streams, 0);
        EXPECT_THAT(refused.up + refused.down, Not(HasSubstr("weig")));
        EXPECT_TRUE(refused.leader.session->is_idle());
    }
}

TEST_F(Channel, AKeyedWorkerRefusesAnOfferOfPlainText) {
    TestEnd end({.role = Role::worker, .key = &worker});
    end.output();
    end.input(std::string("FDLL\1\0", 6));
    EXPECT_THAT(end.failures, ElementsAre(LinkEnd::no_key_at_peer));
}

TEST_F(Channel, BothEndsNameAnotherVersion) {
    TestEnd leader({.role = Role::leader});
    leader.input(std::string("FDLW\2\0", 6));
    EXPECT_THAT(leader.failures, ElementsAre(LinkEnd::wrong_version));
    EXPECT_EQ(leader.output(), "FDLL\1\2");

    TestEnd end({.role = Role::worker});
    end.output();
    end.input("FDLL\2\2");
    EXPECT_THAT(end.failures, ElementsAre(LinkEnd::wrong_version));
}

TEST_F(Channel, AReplayedConnectionIsRefused) {
    Conversation original(&worker, &fleet);
    original.run();

    TestEnd leader({.role = Role::leader, .key = &fleet}, 1);
    const std::size_t used = leader.input(original.up);
    leader.output();
    leader.input(original.up.substr(used));
    EXPECT_THAT(leader.failures, ElementsAre(LinkEnd::not_proven));

    TestEnd end({.role = Role::worker, .key = &worker}, 1);
    end.output();
    end.input(original.down);
    EXPECT_THAT(end.failures, ElementsAre(LinkEnd::not_proven));
    EXPECT_EQ(leader.streams + end.streams, 0);
}

TEST_F(Channel, NothingIsDeliveredAfterAnyAlteredByte) {
    Conversation original(&worker, &fleet);
    original.run();
    for (std::size_t offset = 0; offset < original.up.size(); ++offset) {
        Conversation altered(&worker, &fleet);
        altered.run(offset, SIZE_MAX);
        EXPECT_THAT(altered.leader.received, IsEmpty()) << offset;
    }
    for (std::size_t offset = 0; offset < original.down.size(); ++offset) {
        Conversation altered(&worker, &fleet);
        altered.run(SIZE_MAX, offset);
        EXPECT_THAT(altered.worker.received, IsEmpty()) << offset;
    }
    Conversation altered(&worker, &fleet);
    altered.run(original.up.size() - 20, SIZE_MAX);
    EXPECT_THAT(altered.leader.closings, ElementsAre(LinkEnd::altered));
}

TEST_F(Channel, ARepeatedRecordIsRefused) {
    Conversation keyed(&worker, &fleet);
    keyed.run();
    const std::size_t record = keyed.worker.message.size() + link::record_overhead_bytes;
    keyed.leader.input(keyed.up.substr(keyed.up.size() - record));
    EXPECT_THAT(keyed.leader.closings, ElementsAre(LinkEnd::altered));
    EXPECT_EQ(keyed.leader.received, keyed.worker.message);
}

TEST_F(Channel, AStrangerGetsTenSecondsHoweverSlowlyItTalks) {
    TestEnd leader({.role = Role::leader, .key = &fleet});
    leader.input("FDL", 9000);
    EXPECT_EQ(leader.session->deadline(), 10'000);
    leader.session->advance(10'000);
    EXPECT_THAT(leader.failures, ElementsAre(LinkEnd::timed_out));
    EXPECT_TRUE(leader.session->is_idle());
}

TEST_F(Channel, AKeyWithoutEntropySendsNothing) {
    TestEnd end({.role = Role::worker, .key = &worker});
    end.settings.entropy = nullptr;
    end.restart(0);
    EXPECT_THAT(end.output(), IsEmpty());
    EXPECT_THAT(end.failures, ElementsAre(LinkEnd::no_entropy));
}

TEST_F(Channel, InputMayBeSplitAndHeldBackAnywhere) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        Random random(seed);
        Conversation keyed(&worker, &fleet);
        keyed.run();
        keyed.worker.message += random_text(10'000, seed);
        std::string waiting = keyed.worker.output();
        while (!waiting.empty()) {
            keyed.leader.appetite = random.below(700);
            waiting.erase(0, keyed.leader.input(waiting.substr(0, random.below(1500))));
        }
        EXPECT_TRUE(keyed.leader.received == keyed.worker.message) << seed;
    }
}

}  // namespace
}  // namespace fedling::test
