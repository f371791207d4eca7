#include <cstdlib>

#include <gmock/gmock.h>

#include <fedling/runtime/network.hpp>
#include <fedling/transports/ble.hpp>

#include "ble/settings.hpp"

namespace fedling {
namespace {

using testing::HasSubstr;

/// The error that ends a leader. It never reaches this machine's bus.
std::string failure(NetworkOptions options, bool with_key = true) {
    ::setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent/bus", 1);
    options.role = Role::leader;
    if (with_key) options.key = Key::new_fleet();
    EventLoop loop;
    TransportRegistry transports;
    register_ble(transports);
    try {
        const Network network(loop, transports, options, nullptr);
        loop.run();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

TEST(BleUrl, MistakesAreNamed) {
    const std::pair<const char*, const char*> cases[] = {
        {"ble://kitchen", "\"kitchen\" is not a Bluetooth address"},
        {"ble://C4:7F:51:0A:3B", "is not a Bluetooth address"},
        {"ble://C4:7F:51:0A:3B:9E,C4:7F:51:0A:3B:9G", "\"C4:7F:51:0A:3B:9G\" is not"},
        {"ble:///dev/hci0", "has a port or a path"},
        {"ble://?adaptor=hci0", "adapter"},
        {"ble://?packet=19", "from 20 to 244"},
        {"ble://?connections=0", "from 1 to 64"},
        {"ble://?sockets=no", "sockets cannot be \"no\""}};
    for (const auto& [url, text] : cases) EXPECT_THAT(failure({.connect = {url}}), HasSubstr(text));
    EXPECT_THAT(failure({.listen = {"ble://C4:7F:51:0A:3B:9E"}}), HasSubstr("takes no address"));
    EXPECT_THAT(failure({.connect = {"ble://"}}, false), HasSubstr("needs a key"));
}

TEST(BleUrl, AGoodOneGetsAsFarAsTheBus) {
    for (const char* url : {"ble://", "ble://c4:7f:51:0a:3b:9e,C4:7F:51:0A:3B:9F?connections=1"}) {
        EXPECT_THAT(failure({.connect = {url}}), HasSubstr("systemctl start dbus bluetooth"));
    }
}

TEST(BleUrl, PacketsFitTheMtu) {
    EXPECT_EQ(ble::Settings().packet_bytes_at(0), 20U);
    EXPECT_EQ(ble::Settings().packet_bytes_at(23), 20U);
    EXPECT_EQ(ble::Settings().packet_bytes_at(185), 182U);
    EXPECT_EQ(ble::Settings().packet_bytes_at(517), 244U);
}

}  // namespace
}  // namespace fedling
