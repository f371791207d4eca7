#include <sys/socket.h>

#include <csignal>
#include <optional>
#include <thread>

#include "link/test_end.hpp"
#include "runtime/waiting_room.hpp"
#include "transports/test_node.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

TEST(EventLoop, TakesPostsFromOtherThreadsAndCatchesASignal) {
    EventLoop loop;
    loop.on_interrupt([&] { loop.stop(); });
    std::thread::id ran_on;
    std::thread other([&] {
        loop.post([&] {
            ran_on = std::this_thread::get_id();
            EXPECT_EQ(std::raise(SIGTERM), 0);
        });
    });
    loop.run();
    other.join();
    EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST(EventLoop, TimersFollowTheirLastSetting) {
    EventLoop loop;
    std::string order;
    const Instant start = EventLoop::now();
    Timer postponed(loop, [&] { order += EventLoop::now() >= start + 40 ? "p" : "early"; });
    Timer hastened(loop, [&] { order += 'h'; });
    Timer cancelled(loop, [&] { order += 'c'; });
    std::optional<Timer> destroyed(std::in_place, loop, [&] { order += 'd'; });
    postponed.set(start + 5);
    postponed.set(start + 40);
    hastened.set(never - 1);
    hastened.set(start);
    cancelled.set(start);
    cancelled.set(never);
    destroyed->set(start);
    destroyed.reset();
    ASSERT_TRUE(run_until(loop, [&] { return order.size() >= 2; }));
    EXPECT_EQ(order, "hp");
}

TEST(Url, SplitsEachKind) {
    const Url tcp = Url::parse("TCP://[fe80::1%25eth0]:7070");
    EXPECT_EQ(tcp.scheme, "tcp");
    EXPECT_EQ(tcp.host, "fe80::1%eth0");
    EXPECT_EQ(tcp.port, 7070);

    const Url serial = Url::parse("serial:///dev/my%20port?baud=9600");
    EXPECT_EQ(serial.host, "");
    EXPECT_EQ(serial.path, "/dev/my port");
    EXPECT_THAT(serial.options, ElementsAre(Pair("baud", "9600")));

    const Url ble = Url::parse("ble://AA:BB:CC:00:11:22?adapter=hci0");
    EXPECT_EQ(ble.host, "AA:BB:CC:00:11:22");
    EXPECT_EQ(ble.port, std::nullopt);
}

TEST(Url, ExplainsWhatIsWrong) {
    const std::pair<const char*, const char*> cases[] = {
        {"localhost:7070", "tcp://"},
        {"/dev/ttyACM0", "serial:///dev/ttyACM0"},
        {"tcp://a:65536", "not a port"},
        {"tcp://a:", "not a port"},
        {"tcp://a:-1", "not a port"},
        {"tcp://[::1", "no ]"},
        {"tcp://[::1]7070", "not a port"},
        {"x://a%2", "%25"},
        {"x://a%00", "zero byte"},
        {"x://?a=1&a=2", "twice"},
        {"x://?baud", "lacks"},
    };
    for (const auto& test : cases) {
        EXPECT_THAT(refusal([&] { return Url::parse(test.first); }), HasSubstr(test.second));
    }
}

TEST(WaitingRoom, AFloodDisplacesOnlyItself) {
    std::array<int, 100> flood{};
    int worker = 0;
    WaitingRoom<int> room(10);
    EXPECT_EQ(room.enter(&worker, "home"), nullptr);
    for (std::size_t index = 0; index < flood.size(); ++index) {
        EXPECT_EQ(room.enter(&flood[index], "flood"), index < 9 ? nullptr : &flood[index - 9]);
    }
    int second_worker = 0;
    EXPECT_EQ(room.enter(&second_worker, "office"), &flood[91]);
}

/// Yields a peer for each of the sockets that it is given, as a radio or a broker would.
class PacketTransport final : public Transport {
public:
    PacketTransport(TransportHost& host, std::vector<int> sockets, const Medium& medium)
        : host_(host), sockets_(std::move(sockets)), medium_(medium) {}

    void open() override {
        for (const int socket : sockets_) {
            host_.connected(
                make_connection(host_.loop, socket, {.address = "radio", .medium = medium_}));
        }
    }
    [[nodiscard]] bool yields_many() const override { return true; }

private:
    TransportHost& host_;
    std::vector<int> sockets_;
    Medium medium_;
};

TransportRegistry radio(const std::vector<int>& sockets, const Medium& medium) {
    TransportRegistry registry;
    registry.add("radio", [=](TransportHost& host) {
        return std::make_unique<PacketTransport>(host, sockets, medium);
    });
    return registry;
}

std::array<int, 2> packet_sockets() {
    std::array<int, 2> sockets{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()), 0);
    return sockets;
}

TEST(PacketTransports, OneUrlYieldsManyPeersLossyOrNot) {
    const Key fleet = Key::new_fleet();
    for (const Medium medium : {Medium{20, true}, Medium{16'384, true}, Medium{100, false}}) {
        EventLoop loop;
        const auto first = packet_sockets();
        const auto second = packet_sockets();
        const std::string up = random_text(30'000, 1);
        TestNode leader(loop, {.role = Role::leader, .connect = {"radio://"}, .key = fleet},
                        random_text(30'000, 2), radio({first[0], second[0]}, medium));
        TestNode one(loop, worker_to("radio://", fleet.for_worker("one")), up,
                     radio({first[1]}, medium));
        TestNode two(loop, worker_to("radio://", fleet.for_worker("two")), up,
                     radio({second[1]}, medium));
        expect_exchange(loop, leader, one);
        expect_exchange(loop, leader, two);
        EXPECT_EQ(leader.streams.size(), 2);
    }
}

TEST(PacketTransports, NeedAKeyUnlessTheySayOtherwise) {
    EventLoop loop;
    const auto sockets = packet_sockets();
    const Descriptor other_end(loop, sockets[1]);
    EXPECT_THAT(refusal([&] {
                    const TestNode node(loop, leader_on("radio://"), "",
                                        radio({sockets[0]}, {20, true}));
                }),
                HasSubstr("needs a key"));
}

}  // namespace
}  // namespace fedling::test
