// Stands in for the transport in a build without it.

#include <fedling/transports/ble.hpp>

namespace fedling {
namespace {

constexpr const char* cause = "this build of Fedling has no Bluetooth";
constexpr const char* fix = "install libsystemd-dev, and build again with -DFEDLING_BLE=ON";

}  // namespace

void register_ble(TransportRegistry& registry) {
    registry.add("ble", [](TransportHost& host) -> std::unique_ptr<Transport> {
        host.url.refuse(cause, fix);
    });
}

std::vector<BlePeer> scan_ble(const BleScanOptions& /*options*/) {
    throw RunError({.cause = cause, .fix = fix});
}

}  // namespace fedling
