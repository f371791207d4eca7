#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iostream>

#include "link/simulated_link.hpp"

namespace fedling::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr LinkSettings radio{.medium = Medium::lossy_packets(244)};
constexpr LinkSettings wire{.medium = Medium::serial_line()};

PathFaults random_faults(Random& random) {
    return {.loss = 0.3F * random.uniform(),
            .corruption = 0.1F * random.uniform(),
            .duplication = 0.2F * random.uniform(),
            .reordering = 0.2F * random.uniform(),
            .latency = 1 + random.below(60),
            .lateness = 1 + random.below(random.below(4) == 0 ? 5000 : 100)};
}

/// The two ends differ in every size, as a board and a PC do.
void choose_sizes(SimulatedLink& link, Random& random) {
    for (TestEnd* end : {&link.worker, &link.leader}) {
        if (!end->settings.medium.needs_frames()) {
            end->settings.medium.packet_bytes = min_packet_bytes + random.below(300);
        }
        end->settings.window_packets = 1 + random.below(32);
        end->settings.record_bytes = min_record_bytes + random.below(2000);
        end->message = random_text(random.below(12'000), random.next());
        end->restart(0);
    }
}

TEST(ReliableLink, DeliversExactlyThroughFaultsPartitionsRestartsAndSlowReaders) {
    for (std::uint64_t seed = 0; seed < 400; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        Random random(seed);
        SimulatedLink link(seed % 3 == 0 ? wire : radio, seed % 2 == 0, random_faults(random),
                           seed);
        choose_sizes(link, random);
        for (int event = 0; event < 6; ++event) {
            link.run_for(random.below(3000));
            ASSERT_TRUE(link.worker.message.starts_with(link.leader.received));
            ASSERT_TRUE(link.leader.message.starts_with(link.worker.received));
            TestEnd& end = random.below(2) == 0 ? link.worker : link.leader;
            switch (random.below(7)) {
                case 0: end.restart(link.now); break;
                case 1: end.session->abort(); break;
                case 2: link.up.cut_until(link.now + random.below(8000)); break;
                case 3: link.down.cut_until(link.now + random.below(8000)); break;
                default: end.appetite = random.below(3000);
            }
        }
        link.worker.appetite = link.leader.appetite = SIZE_MAX;
        link.run_for(120'000);
        ASSERT_TRUE(link.exchange());
        EXPECT_TRUE(link.leader.received == link.worker.message);
        EXPECT_TRUE(link.worker.received == link.leader.message);
    }
}

TEST(ReliableLink, OldAndRepeatedPacketsNeverEndAStream) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        SimulatedLink link({.medium = Medium::lossy_packets(20)}, false,
                           {.loss = 0.1F, .duplication = 0.7F, .lateness = 30'000}, seed);
        link.worker.message = random_text(20'000, seed);
        ASSERT_TRUE(link.exchange());
        link.run_for(60'000);
        EXPECT_TRUE(link.leader.received == link.worker.message) << seed;
        EXPECT_THAT(link.leader.closings, IsEmpty()) << seed;
    }
}

TEST(ReliableLink, ARestartOfEitherEndOpensANewStreamEvenWhenIdle) {
    for (const bool leader_restarts : {false, true}) {
        SimulatedLink link(wire, true, {});
        ASSERT_TRUE(link.exchange());
        link.run_for(60'000);
        (leader_restarts ? link.leader : link.worker).restart(link.now);
        link.run_for(1000);
        const TestEnd& survivor = leader_restarts ? link.worker : link.leader;
        EXPECT_THAT(survivor.closings, ElementsAre(LinkEnd::peer_restarted));
        EXPECT_EQ(survivor.streams, 2);
    }
}

TEST(ReliableLink, NoticesARestartOfABoardThatHasNoEntropy) {
    SimulatedLink link(wire, false, {});
    link.worker.settings.entropy = nullptr;
    link.worker.message = "the same every time";
    for (int boot = 1; boot <= 3; ++boot) {
        link.worker.restart(0);
        link.run_for(2000);
        EXPECT_EQ(link.leader.streams, boot);
        EXPECT_EQ(link.leader.received, link.worker.message);
    }
}

TEST(ReliableLink, AnIdleStreamSendsNothing) {
    SimulatedLink link(radio, true, {});
    link.run_for(1000);
    ASSERT_TRUE(link.leader.is_open);
    EXPECT_EQ(link.worker.session->deadline(), never);
    EXPECT_EQ(link.leader.session->deadline(), never);
}

TEST(ReliableLink, CloseWaitsUntilASlowReaderHasEverything) {
    for (const bool keyed : {false, true}) {
        SimulatedLink link(radio, keyed, {.loss = 0.1F});
        link.leader.message = random_text(20'000, 1);
        link.worker.appetite = 0;
        ASSERT_TRUE(link.run_until([&] { return link.leader.is_open; }));
        link.leader.session->close();
        while (link.leader.is_open) {
            link.worker.appetite = 500;
            link.run_until([&] { return !link.leader.is_open; }, 1000);
        }
        EXPECT_THAT(link.leader.closings, ElementsAre(LinkEnd::closed_here));
        EXPECT_TRUE(link.worker.received == link.leader.message);
    }
}

TEST(ReliableLink, CloseGivesUpOnAPeerThatIsGone) {
    SimulatedLink link(radio, false, {});
    link.leader.message = random_text(20'000, 1);
    ASSERT_TRUE(link.run_until([&] { return link.leader.is_open; }));
    link.down.cut_until(never);
    link.leader.session->close();
    link.run_for(11'000);
    EXPECT_THAT(link.leader.closings, ElementsAre(LinkEnd::connection_lost));
}

TEST(ReliableLink, BothEndsLearnOfAKeyMismatchAndDoNotFloodTheLine) {
    SimulatedLink link(wire, true, {});
    link.keys.worker_secret[0] ^= std::byte{1};
    link.run_for(10'000);
    for (const TestEnd* end : {&link.worker, &link.leader}) {
        EXPECT_THAT(end->failures, Each(LinkEnd::wrong_key));
        EXPECT_THAT(end->failures.size(), ::testing::AllOf(::testing::Ge(1), ::testing::Le(5)));
    }
}

TEST(ReliableLink, NamesAnotherVersionAndTheSameRoleButIgnoresItsOwnEcho) {
    TestEnd worker(radio, 1);
    worker.input(worker.output());
    EXPECT_THAT(worker.failures, IsEmpty());

    worker.input(TestEnd(radio, 2).output());
    std::array<std::byte, link::control_bytes> future{};
    link::encode(link::ControlPacket{.version = 2}, future);
    worker.input(text_of(future));
    EXPECT_THAT(worker.failures, ElementsAre(LinkEnd::same_role, LinkEnd::wrong_version));
}

TEST(ReliableLink, FitsInAFewHundredBytes) {
    constexpr LinkSettings tiny{
        .medium = Medium::lossy_packets(20), .window_packets = 4, .record_bytes = 128};
    EXPECT_EQ(link_memory_bytes(tiny, false), 134);
    EXPECT_EQ(link_memory_bytes(tiny, true), 410);
    SimulatedLink link(tiny, true, {.loss = 0.2F});
    link.worker.message = random_text(5000, 1);
    ASSERT_TRUE(link.exchange());
    EXPECT_TRUE(link.leader.received == link.worker.message);
}

// The board empties its UART's buffer only between slices of training.
TEST(ReliableLink, NeverOverrunsA64ByteReceiveBuffer) {
    TestEnd board({.role = Role::worker, .medium = Medium::serial_line(), .burst_bytes = 64});
    TestEnd leader({.role = Role::leader, .medium = Medium::serial_line(), .window_packets = 32});
    leader.message = random_text(5000, 1);
    board.message = random_text(5000, 2);
    std::string uart;
    for (Instant now = 0; now < 20'000; ++now) {
        leader.session->advance(now);
        for (auto frame = leader.output(now); !frame.empty(); frame = leader.output(now)) {
            uart += frame;
        }
        ASSERT_LE(uart.size(), 64);
        if (now % 20 != 0) continue;
        board.input(std::exchange(uart, {}), now);
        board.session->advance(now);
        for (auto frame = board.output(now); !frame.empty(); frame = board.output(now)) {
            leader.input(frame, now);
        }
    }
    EXPECT_TRUE(board.received == leader.message);
    EXPECT_TRUE(leader.received == board.message);
}

TEST(LinkEfficiency, PayloadIsNineTenthsOfAllBytesIn244BytePacketsWithKeys) {
    SimulatedLink link(radio, true, {.latency = 15, .bytes_per_second = 50'000});
    link.leader.message = random_text(200'000, 1);
    ASSERT_TRUE(link.exchange());
    const double share = 200'000.0 / static_cast<double>(link.up.sent_bytes + link.down.sent_bytes);
    std::cout << "payload share of the bytes in both directions: " << share << '\n';
    EXPECT_GE(share, 0.90);
}

/// The worst of five seeds, from power-on, with a USB adapter's delay each way.
double share_of_line(std::uint32_t bytes_per_second, bool keyed, float loss) {
    double worst = 1;
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
        SimulatedLink link(
            wire, keyed, {.loss = loss, .latency = 8, .bytes_per_second = bytes_per_second}, seed);
        link.leader.message = random_text(200'000, seed);
        EXPECT_TRUE(link.exchange());
        worst =
            std::min(worst, 200'000 / (static_cast<double>(link.now) / 1000 * bytes_per_second));
    }
    std::cout << 10 * bytes_per_second << " baud, " << (keyed ? "keys" : "plain") << ", loss "
              << loss << ": " << worst << " of the line\n";
    return worst;
}

TEST(LinkEfficiency, PayloadFillsA115200BaudLine) {
    for (const bool keyed : {false, true}) {
        EXPECT_GE(share_of_line(11'520, keyed, 0), 0.90);
        EXPECT_GE(share_of_line(11'520, keyed, 0.05F), 0.75);
    }
}

TEST(LinkEfficiency, TimeoutsAdaptToA9600BaudLine) {
    EXPECT_GE(share_of_line(960, true, 0), 0.90);
    EXPECT_GE(share_of_line(960, true, 0.05F), 0.75);
}

}  // namespace
}  // namespace fedling::test
