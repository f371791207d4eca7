// The real program on the real kernel and bluetoothd. Only the controllers are virtual.

#include <filesystem>
#include <fstream>
#include <iostream>

#include <gmock/gmock.h>

#include "ble/room.hpp"

namespace fedling::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr double cnn_bytes = 10'618 * 4;

double number_in(const std::string& json, const std::string& key) {
    return std::stod(json.substr(json.find(':', json.find('"' + key + '"')) + 1));
}

TEST_F(Room, EachObstacleIsNamedWithItsFix) {
    prepare(Size::tiny, 1, 1);
    const auto expect_refusal = [&](const std::string& url, const char* cause, const char* fix) {
        const Outcome outcome = start_worker(0, "--listen", url).wait(vm_patience);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.errors, AllOf(HasSubstr(cause), HasSubstr(fix)));
    };
    expect_refusal("ble://", "bluetoothd is not running", "systemctl start bluetooth");
    start_bluetoothd();
    expect_refusal("ble://", "there is no Bluetooth adapter\n", "plug one in");
    const Outcome scan = run_program({"scan"});
    EXPECT_EQ(scan.status, 1);
    EXPECT_THAT(scan.output, HasSubstr("serial:///dev/ttyS0"));

    stop_bluetoothd();
    start_radio(1);
    start_bluetoothd();
    expect_refusal("ble://?adapter=hci7", "no Bluetooth adapter called \"hci7\"", "\"hci0\"");

    const std::string policy = "/etc/dbus-1/system.d/zz-deny.conf";
    const std::string reload =
        "dbus-send --system --print-reply --dest=org.freedesktop.DBus / "
        "org.freedesktop.DBus.ReloadConfig";
    std::ofstream(policy) << R"(<busconfig><policy context="mandatory">
        <deny send_destination="org.bluez"/></policy></busconfig>)";
    shell(reload);
    expect_refusal("ble://", "D-Bus does not let this user", "usermod -aG bluetooth");
    std::filesystem::remove(policy);
    shell(reload);

    power(0, false);
    EXPECT_THAT(start_worker(0, "--listen", "ble://").wait_for("hci0 is off; waiting", vm_patience),
                HasSubstr("bluetoothctl power on"));
    shell("echo 1 | tee /sys/class/bluetooth/hci0/rfkill*/soft");
    expect_refusal("ble://", "the radio of hci0 is blocked", "rfkill unblock bluetooth");
}

TEST_F(Room, ThreeWorkersTrainAsOverTcpThoughOneStallsAndDropsOut) {
    start_radio(4);
    start_bluetoothd();
    prepare(Size::kmnist_cnn, 3, 1);
    start_workers();
    order("jam 3 30000");
    start_leader("--connect", "ble://?adapter=hci0");

    // The third is stuck in the middle of the model, and the others do not wait for it.
    radio->wait_for("hci3 is jammed", vm_patience);
    workers[0].wait_for("round 1", vm_patience);
    workers[1].wait_for("round 1", vm_patience);
    order("cut 3");
    EXPECT_THAT(expect_same_model_as_over_tcp(), ContainsRegex("\"worker-2\" at [^ ]* left"));
}

TEST_F(Room, TheCnnMovesBothWaysAtTheSmallestMtu) {
    start_radio(2);
    start_bluetoothd("Channels=1\n");  // Further channels would bring an MTU of their own.
    order("mtu 1 23");
    prepare(Size::kmnist_cnn, 1, 1);
    start_workers();
    start_leader("--connect", "ble://00:aa:01:01:00:01?adapter=hci0");
    expect_same_model_as_over_tcp();
    // A packet of 20 bytes carries 14.
    EXPECT_GT(number_in(folder.read("ble/summary.json"), "bytes_up"), cnn_bytes * 20 / 14);
}

/// A measurement to run by hand: a starved machine repeats packets that were only late. test_link
/// holds the same bound on a simulated clock.
TEST_F(Room, DISABLED_ACleanLinkIsNineTenthsPayload) {
    start_radio(2);
    start_bluetoothd("Channels=1\n");
    prepare(Size::kmnist_cnn, 1, 3);
    start_workers();
    EXPECT_EQ(start_leader("--connect", "ble://?adapter=hci0").wait(vm_patience).status, 0);
    const std::string summary = folder.read("ble/summary.json");
    const double share = (2 * 3 + 1) * cnn_bytes /
                         (number_in(summary, "bytes_up") + number_in(summary, "bytes_down"));
    std::cout << "weights are " << 100 * share << "% of all bytes, in both directions\n";
    EXPECT_GE(share, 0.9);
    EXPECT_LT(share, 1);
}

TEST_F(Room, MoreWorkersThanConnectionsAreServedInTurn) {
    start_radio(4);
    start_bluetoothd();
    order("limit 0 2");
    prepare(Size::tiny, 3, 2);
    start_workers();
    start_leader("--connect", "ble://?adapter=hci0");
    EXPECT_THAT(expect_same_model_as_over_tcp(),
                AllOf(HasSubstr("serving them in turn"), Not(HasSubstr("going on without"))));
}

TEST_F(Room, ARunSurvivesPowerCyclesAndRestarts) {
    start_radio(2);
    start_bluetoothd();
    prepare(Size::tiny, 1, 12);
    start_workers();
    // Each jam holds the run in the middle of a transfer, so it cannot end before the next upset.
    int bytes = 6000;
    const auto run_into_jam = [&](const auto& resume) {
        const std::string jam = "jam 1 " + std::to_string(++bytes);
        order(jam);
        resume();
        radio->wait_for(jam + "\nhci1 is jammed", vm_patience);
    };
    run_into_jam([&] { start_leader("--connect", "ble://?adapter=hci0"); });
    power(0, false);
    leader->wait_for("hci0 is off", vm_patience);
    run_into_jam([] { power(0, true); });
    power(1, false);
    run_into_jam([] { power(1, true); });
    stop_bluetoothd();
    leader->wait_for("bluetoothd is not running", vm_patience);
    run_into_jam([&] { start_bluetoothd(); });

    // The radio link outlives the leader, and its successor takes it over.
    leader.reset();
    order("jam 1 1000000");
    start_leader("--connect", "ble://?adapter=hci0");
    expect_same_model_as_over_tcp();
}

TEST_F(Room, ALeaderAdvertisesAndPlainCallsStandInForSockets) {
    start_radio(2);
    start_bluetoothd("Channels=1\n");
    order("mtu 1 64");  // Here bluetoothd cuts notifications shorter than the MTU would.
    prepare(Size::tiny, 1, 1);
    order("jam 1 3500");
    start_leader("--listen", "ble://?adapter=hci0&sockets=0");
    start_worker(0, "--connect", "ble://?adapter=hci1&sockets=0");
    radio->wait_for("hci1 is jammed", vm_patience);
    order("cut 1");
    expect_same_model_as_over_tcp();
}

TEST_F(Room, AWorkerIsFoundByScanAndByAnotherClient) {
    start_radio(2);
    start_bluetoothd();
    prepare(Size::tiny, 1, 1);
    start_workers();
    Outcome scan;
    for (int attempt = 0; attempt < 20 && scan.output.find("worker-0") == std::string::npos;
         ++attempt) {
        scan = run_program({"scan", "--adapter", "hci0", "--seconds", "3"});
    }
    EXPECT_EQ(scan.status, 0) << scan.errors;
    EXPECT_THAT(scan.output, AllOf(HasSubstr("ble://00:AA:01:01:00:01    -50 dBm  worker-0\n"),
                                   HasSubstr("serial:///dev/ttyS1"), Not(HasSubstr("ttyS2"))));

    const Outcome bleak =
        shell("/usr/bin/python3 " FEDLING_SOURCE_DIR "/tests/ble/bleak_client.py");
    EXPECT_EQ(bleak.output, "advertised: worker-0\nFDLW from worker-0\n") << bleak.errors;
}

}  // namespace
}  // namespace fedling::test
