#include <asm/termbits.h>
#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <optional>

#include "helpers/temp_dir.hpp"
#include "link/test_end.hpp"
#include "transports/pty_relay.hpp"
#include "transports/test_node.hpp"

namespace {

constexpr unsigned fastest_baud = 3'000'000;
std::atomic<int> raised_modem_lines = 0;

}  // namespace

/// A pseudo-terminal has no modem lines and takes any baud rate. In this program it has both, and
/// like a USB adapter's driver it quietly settles on its fastest rate if asked for more.
// NOLINTNEXTLINE(*-variadic-function*, readability-inconsistent-declaration-parameter-name)
extern "C" int ioctl(int descriptor, unsigned long request, ...) noexcept {
    std::va_list arguments;
    va_start(arguments, request);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    if (request == TIOCMBIS) raised_modem_lines = *static_cast<int*>(argument);
    if (request == TCSETS2) {
        auto& settings = *static_cast<termios2*>(argument);
        settings.c_ispeed = settings.c_ospeed = std::min(settings.c_ospeed, fastest_baud);
    }
    return static_cast<int>(::syscall(SYS_ioctl, descriptor, request, argument));
}

namespace fedling::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int pc = 0;
constexpr int board = 1;

struct Serial : ::testing::Test {
    std::string refusal_of(const std::string& url) {
        return refusal([&] { const TestNode node(loop, leader_on(url)); });
    }

    EventLoop loop;
    TempDir directory;
};

TEST_F(Serial, SurvivesDroppedFlippedAndInsertedBytesAndLostUsbBlocks) {
    const PtyRelay cable(directory,
                         {.drop = 1e-4F, .flip = 1e-4F, .insert = 1e-4F, .drop_block = 1e-4F});
    const Key fleet = Key::new_fleet();
    TestNode leader(loop, leader_on(cable.url(pc), fleet),
                    "secret weights" + random_text(100'000, 1));
    TestNode worker(loop, worker_to(cable.url(board), fleet.for_worker("nano")),
                    random_text(100'000, 2));
    expect_exchange(loop, leader, worker);
    EXPECT_EQ(leader.streams.size(), 1);
    EXPECT_GT(cable.fault_count(), 40);
    EXPECT_THAT(cable.capture(), Not(HasSubstr("weights")));
}

TEST_F(Serial, FitsA64ByteReceiveBufferThatEitherEndDeclares) {
    for (const int declarer : {pc, board}) {
        const PtyRelay cable(directory, {.buffer_bytes = 64});
        const auto url = [&](int side) {
            return cable.url(side) + (side == declarer ? "?buffer=64" : "");
        };
        TestNode leader(loop, leader_on(url(pc)), random_text(3000, 1));
        TestNode worker(loop, worker_to(url(board)), random_text(3000, 2));
        expect_exchange(loop, leader, worker);
    }
}

TEST_F(Serial, WaitsOutABootLoaderAndLogsDebugPrints) {
    PtyRelay cable(directory);
    cable.set_deaf(true);
    TestNode leader(loop, leader_on(cable.url(pc)), random_text(20'000, 1));
    cable.inject(pc, random_text(300, 3) +
                         "\xFF"
                         "Booting sketch\r\n");
    run_for(loop, 3000);

    cable.set_deaf(false);
    TestNode worker(loop, worker_to(cable.url(board)), random_text(20'000, 2));
    ASSERT_TRUE(run_until(loop, [&] { return leader.has_received(1); }));
    cable.inject(pc, "25 °C \x1b[2J\r\n");
    expect_exchange(loop, leader, worker);
    ASSERT_TRUE(run_until(loop, [&] { return leader.log.size() >= 2; }));
    EXPECT_THAT(leader.log, ElementsAre(EndsWith("tty0 prints: Booting sketch"),
                                        EndsWith("tty0 prints: 25 °C \\x1b[2J")));
}

TEST_F(Serial, ABoardThatResetsGetsANewStream) {
    const PtyRelay cable(directory);
    TestNode leader(loop, leader_on(cable.url(pc)), "down");
    std::optional<TestNode> worker(std::in_place, loop, worker_to(cable.url(board)), "first");
    expect_exchange(loop, leader, *worker);
    worker.emplace(loop, worker_to(cable.url(board)), "second");
    ASSERT_TRUE(run_until(loop, [&] { return leader.has_received(6, 2); }));
    EXPECT_EQ(leader.streams.front().reason, "the worker restarted");
}

TEST_F(Serial, WaitsForAPortThatIsAbsentOrUnplugged) {
    PtyRelay cable(directory);
    cable.unplug(pc);
    TestNode leader(loop, leader_on(cable.url(pc)), "down");
    TestNode worker(loop, worker_to(cable.url(board)), "up");
    EXPECT_THAT(leader.log, ElementsAre(HasSubstr("there is no such port; waiting")));
    cable.plug(pc);
    expect_exchange(loop, leader, worker);

    cable.unplug(pc);
    ASSERT_TRUE(run_until(loop, [&] { return leader.log.size() == 2; }));
    EXPECT_EQ(leader.streams.front().reason, "the connection was lost (the port is gone)");
    cable.plug(pc);
    ASSERT_TRUE(run_until(loop, [&] { return leader.has_received(2, 2); }));
}

TEST_F(Serial, CloseFlushesAndTellsThePeer) {
    const PtyRelay cable(directory);
    TestNode leader(loop, leader_on(cable.url(pc)), random_text(50'000, 1));
    TestNode worker(loop, worker_to(cable.url(board)));
    ASSERT_TRUE(run_until(loop, [&] { return leader.has_received(0); }));
    bool closed = false;
    leader.network.close([&] { closed = true; });
    ASSERT_TRUE(
        run_until(loop, [&] { return closed && worker.streams.front().stream == nullptr; }));
    EXPECT_TRUE(worker.streams.front().received == leader.message);
    EXPECT_EQ(worker.streams.front().end, LinkEnd::closed_by_peer);
}

TEST_F(Serial, BothEndsExplainAKeyOnOneSide) {
    const PtyRelay cable(directory);
    TestNode leader(loop, leader_on(cable.url(pc), Key::new_fleet()));
    TestNode worker(loop, worker_to(cable.url(board)));
    EXPECT_THAT(refusal<RunError>([&] { loop.run(); }), HasSubstr("the leader has a key"));
    EXPECT_THAT(leader.log, Contains(HasSubstr("the worker has no key")));
}

TEST_F(Serial, SetsTheBaudRateAndTakesThePortExclusively) {
    const PtyRelay cable(directory);
    const Descriptor observer(loop, ::open(cable.path(pc).c_str(), O_RDWR | O_NOCTTY));
    const auto is_exclusive = [&] {
        int flag = 0;
        return ::ioctl(observer.get(), TIOCGEXCL, &flag) == 0 && flag != 0;
    };
    {
        const TestNode first(loop, leader_on(cable.url(pc) + "?baud=250000"));
        EXPECT_THAT(refusal_of(cable.url(pc)), HasSubstr("another program is using this port"));
        termios2 settings{};
        ASSERT_EQ(::ioctl(observer.get(), TCGETS2, &settings), 0);
        EXPECT_EQ(settings.c_ospeed, 250'000);
        EXPECT_TRUE(is_exclusive());
    }
    EXPECT_FALSE(is_exclusive());
}

TEST_F(Serial, RaisesDtrAndRefusesARateThatThePortLacks) {
    const PtyRelay cable(directory);
    EXPECT_THAT(refusal_of(cable.url(pc) + "?baud=4000000"),
                AllOf(HasSubstr("cannot run at 4000000 baud"), HasSubstr("?baud=115200")));
    raised_modem_lines = 0;
    const TestNode node(loop, leader_on(cable.url(pc)));
    EXPECT_NE(raised_modem_lines & TIOCM_DTR, 0);
}

TEST_F(Serial, MissingPermissionIsExplained) {
    const PtyRelay cable(directory);
    const std::filesystem::path port = std::filesystem::canonical(cable.path(pc));
    std::filesystem::permissions(port, std::filesystem::perms::none);
    // Root may open anything, so for the moment it opens files as nobody.
    constexpr uid_t nobody = 65'534;
    ::setfsuid(nobody);
    const std::string message = refusal_of("serial://" + port.string());
    ::setfsuid(::geteuid());
    EXPECT_THAT(message, AllOf(HasSubstr("may not open the port"), HasSubstr("dialout")));
}

TEST_F(Serial, BadUrlsAreExplained) {
    const std::string file = directory.write("notes.txt", "not a port");
    const std::pair<std::string, const char*> cases[] = {
        {"serial://" + file, "is not a serial port"},
        {"serial:/" + file, "three slashes"},
        {"serial://" + file + "?baud=fast", "not a baud rate"},
        {"serial://" + file + "?baud=0", "not a baud rate"},
        {"serial://" + file + "?baud=99999999999", "not a baud rate"},
        {"serial://" + file + "?buad=9600", "\"baud\""},
    };
    for (const auto& test : cases) EXPECT_THAT(refusal_of(test.first), HasSubstr(test.second));
}

}  // namespace
}  // namespace fedling::test
