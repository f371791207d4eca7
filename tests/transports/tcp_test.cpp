#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "helpers/temp_dir.hpp"
#include "link/test_end.hpp"
#include "transports/test_node.hpp"

namespace fedling::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* any_port = "tcp://127.0.0.1:0";

/// A bare connection to one of these tests' own listeners.
class RawClient {
public:
    explicit RawClient(const TestNode& node, std::string_view words = {})
        : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
        const sockaddr_in address{.sin_family = AF_INET,
                                  .sin_port = htons(*Url::parse(node.url()).port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
        EXPECT_EQ(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
                  0);
        EXPECT_EQ(::send(socket_, words.data(), words.size(), 0), std::ssize(words));
    }
    RawClient(const RawClient&) = delete;
    RawClient& operator=(const RawClient&) = delete;
    ~RawClient() { ::close(socket_); }

private:
    int socket_;
};

struct Tcp : ::testing::Test {
    EventLoop loop;
    Key fleet = Key::new_fleet();
};

TEST_F(Tcp, CarriesSixMegabytesBothWaysWithAndWithoutKeys) {
    const std::string down = random_text(6'000'000, 1);
    const std::string up(down.rbegin(), down.rend());
    for (const bool keyed : {false, true}) {
        TestNode leader(loop, keyed ? leader_on(any_port, fleet) : leader_on(any_port), down);
        TestNode worker(
            loop, keyed ? worker_to(leader.url(), fleet.for_worker("pi")) : worker_to(leader.url()),
            up);
        expect_exchange(loop, leader, worker);
        EXPECT_EQ(leader.streams.back().name, keyed ? "pi" : "");
        EXPECT_EQ(leader.network.traffic().sent_bytes, worker.network.traffic().received_bytes);
        EXPECT_LT(leader.network.traffic().sent_bytes, 6'010'000);
    }
}

TEST_F(Tcp, ALeaderMayDialAWorkerByHostName) {
    TestNode worker(loop, {.role = Role::worker, .listen = {"tcp://localhost:0"}}, "up");
    EXPECT_THAT(worker.url(), ::testing::MatchesRegex("tcp://localhost:[1-9][0-9]*"));
    TestNode leader(loop, {.role = Role::leader, .connect = {worker.url()}}, "down");
    expect_exchange(loop, leader, worker);
}

TEST_F(Tcp, WorksOverIpv6) {
    std::optional<TestNode> leader;
    if (refusal([&] {
            leader.emplace(loop, leader_on("tcp://[::1]:0"), "down");
        }).find("no such address") != std::string::npos) {
        GTEST_SKIP() << "this machine has no IPv6 loopback";
    }
    TestNode worker(loop, worker_to(leader->url()), "up");
    expect_exchange(loop, *leader, worker);
}

TEST_F(Tcp, AWorkerWaitsForItsLeaderSaysSoOnceAndComesBackAfterARestart) {
    std::optional<TestNode> leader(std::in_place, loop, leader_on(any_port));
    const std::string url = leader->url();
    leader.reset();
    TestNode worker(loop, worker_to(url), "up");
    run_for(loop, 300);
    EXPECT_THAT(worker.log, ElementsAre(url + ": nothing is listening there yet; waiting"));

    for (const char* message : {"first run", "second run"}) {
        leader.emplace(loop, leader_on(url), message);
        expect_exchange(loop, *leader, worker);
        leader.reset();
        ASSERT_TRUE(run_until(loop, [&] { return worker.streams.back().stream == nullptr; }));
        EXPECT_EQ(worker.streams.back().reason, "the leader closed the connection");
    }
}

TEST_F(Tcp, ASlowReaderHoldsTheSenderBackAndCloseLosesNothing) {
    TestNode leader(loop, leader_on(any_port, fleet), std::string(40'000'000, 'w'));
    // Input left unread at a closing socket would reset the connection.
    TestNode worker(loop, worker_to(leader.url(), fleet.for_worker("pi")),
                    std::string(9'000'000, 'u'));
    worker.appetite = 1000;
    leader.appetite = 0;
    ASSERT_TRUE(run_until(loop, [&] { return worker.has_received(1000); }));
    run_for(loop, 100);
    EXPECT_LT(leader.streams.back().sent, 20'000'000);

    bool closed = false;
    leader.network.close([&] { closed = true; });
    worker.appetite = SIZE_MAX;
    worker.streams.back().stream->wake();
    ASSERT_TRUE(run_until(loop, [&] { return closed; }));
    EXPECT_TRUE(worker.streams.front().received == leader.message);
    EXPECT_EQ(leader.streams.front().end, LinkEnd::closed_here);
    EXPECT_EQ(worker.streams.front().end, LinkEnd::closed_by_peer);
}

TEST_F(Tcp, AHandlersExceptionComesOutOfTheLoop) {
    TestNode leader(loop, leader_on(any_port));
    leader.on_input = [] { throw RunError({.cause = "the disk is full"}); };
    TestNode worker(loop, worker_to(leader.url()), "up");
    EXPECT_EQ(refusal<RunError>([&] { loop.run(); }), "the disk is full");
}

// The wildcard addresses are not loopback, yet could only ever reach this test's own listener.
TEST_F(Tcp, WithoutAKeyOnlyLoopbackIsAllowed) {
    const TestNode own(loop, leader_on(any_port));
    const std::string port = std::to_string(*Url::parse(own.url()).port);
    for (const char* host : {"tcp://0.0.0.0:", "tcp://[::]:", "tcp://[::ffff:0.0.0.0]:"}) {
        for (const auto& options : {leader_on(host + port), worker_to(host + port)}) {
            EXPECT_THAT(refusal([&] { const TestNode node(loop, options); }),
                        AllOf(HasSubstr("not loopback"), HasSubstr("fedling keygen --out"),
                              HasSubstr("fedling keygen --fleet")));
        }
    }
}

TEST_F(Tcp, BadUrlsAndATakenPortAreExplained) {
    const std::pair<const char*, const char*> cases[] = {
        {"tcp://127.0.0.1", "names no port"},
        {"tcp://:0", "names no host"},
        {"tcp://127.0.0.1:0/run", "has a path"},
        {"tcp://127.0.0.1:0?baud=9600", "has no option \"baud\""},
        {"tpc://127.0.0.1:0", "\"tcp\""},
    };
    for (const auto& test : cases) {
        EXPECT_THAT(refusal([&] { const TestNode node(loop, leader_on(test.first)); }),
                    HasSubstr(test.second));
    }
    EXPECT_THAT(refusal([&] { const TestNode node(loop, worker_to(any_port)); }),
                HasSubstr("port 0"));
    EXPECT_THAT(refusal([&] { const TestNode node(loop, leader_on(any_port), "", {}); }),
                HasSubstr("register_tcp"));

    const TestNode first(loop, leader_on(any_port));
    EXPECT_THAT(refusal<RunError>([&] { const TestNode node(loop, leader_on(first.url())); }),
                HasSubstr("another program is listening"));
}

TEST_F(Tcp, AMismatchStopsTheWorkerAndIsLoggedByTheLeader) {
    const struct {
        std::optional<Key> leader_key;
        std::optional<Key> worker_key;
        const char* at_worker;
        const char* at_leader;
    } cases[] = {
        {fleet, {}, "the leader has a key, and this end has none", "the worker has no key"},
        {{}, fleet.for_worker("pi"), "the leader has no key", "the worker has a key"},
        {Key::new_fleet(), fleet.for_worker("pi"), "\"pi\" is not from", "\"pi\" is not from"},
    };
    for (const auto& test : cases) {
        TestNode leader(loop, leader_on(any_port, test.leader_key));
        TestNode worker(loop, worker_to(leader.url(), test.worker_key));
        EXPECT_THAT(refusal<RunError>([&] { loop.run(); }), HasSubstr(test.at_worker));
        EXPECT_THAT(leader.log, ElementsAre(HasSubstr(test.at_leader)));
        EXPECT_THAT(leader.streams, IsEmpty());
    }
}

TEST_F(Tcp, RevokingANameDropsItFromARunningLeader) {
    const TempDir directory;
    const auto file = directory / "fleet.key";
    fleet.save(file);
    TestNode leader(loop, leader_on(any_port, Key::load(file)));
    TestNode kept(loop, worker_to(leader.url(), fleet.for_worker("kept")));
    TestNode stolen(loop, worker_to(leader.url(), fleet.for_worker("stolen")));
    ASSERT_TRUE(run_until(loop, [&] { return leader.streams.size() == 2; }));

    Key::revoke(file, "stolen");
    ASSERT_TRUE(run_until(loop, [&] { return !stolen.log.empty(); }));
    EXPECT_THAT(stolen.log, ElementsAre(HasSubstr("\"stolen\" is revoked")));
    ASSERT_EQ(leader.streams.size(), 2);
    for (const auto& stream : leader.streams) {
        EXPECT_EQ(stream.reason, stream.name == "kept" ? "" : "the name \"stolen\" is revoked");
    }
}

TEST_F(Tcp, StrangersDisturbNoWorkerAndDoNotFloodTheLog) {
    TestNode leader(loop, leader_on(any_port, fleet), "down");
    TestNode early(loop, worker_to(leader.url(), fleet.for_worker("early")), "up");
    expect_exchange(loop, leader, early);

    std::list<RawClient> strangers;
    for (int count = 0; count < 100; ++count) {
        strangers.emplace_back(leader, count % 2 == 0 ? "" : "GET / HTTP/1.1\r\n\r\n");
    }
    TestNode late(loop, worker_to(leader.url(), fleet.for_worker("late")), "up");
    expect_exchange(loop, leader, late);
    ASSERT_TRUE(run_until(loop, [&] { return leader.streams.size() == 2; }));
    EXPECT_NE(leader.streams.front().stream, nullptr);
    EXPECT_THAT(leader.log, ElementsAre(HasSubstr("does not speak Fedling's protocol")));
}

/// Lowering the hard limit cannot be undone, so this runs in a process of its own.
[[noreturn]] void run_out_of_descriptors() {
    EventLoop loop;
    TestNode leader(loop, leader_on(any_port));
    const rlimit limit{.rlim_cur = 64, .rlim_max = 128};
    ::setrlimit(RLIMIT_NOFILE, &limit);
    std::list<RawClient> clients;
    while (leader.log.empty()) {
        clients.emplace_back(leader);
        run_for(loop, 1);
    }
    const bool can_open_a_file = ::open("/dev/null", O_RDONLY) >= 0;
    clients.clear();
    TestNode worker(loop, worker_to(leader.url()), "up");
    const bool recovers = run_until(loop, [&] { return leader.has_received(2); });
    std::cerr << leader.log.front();
    std::_Exit(can_open_a_file && recovers ? 0 : 1);
}

TEST(TcpDeathTest, RaisesItsDescriptorLimitThenKeepsSomeSpareAndSaysSo) {
    EXPECT_EXIT(run_out_of_descriptors(), ::testing::ExitedWithCode(0), "only 128 files open");
}

}  // namespace
}  // namespace fedling::test
