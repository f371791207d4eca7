#pragma once

#include <optional>
#include <string>
#include <vector>

#include <fedling/runtime/transport.hpp>

namespace fedling {

/// Adds ble://[ADDRESS][?adapter=hci0], which needs BlueZ and a key. Link `fedling::ble`. In a
/// build without libsystemd, such a URL is refused with the name of the package that adds it.
void register_ble(TransportRegistry& registry);

/// A device that offers Fedling's GATT service.
struct BlePeer {
    std::string address;
    std::string name;  ///< As it advertises it: unproven, and perhaps empty.
    std::optional<int> signal_dbm;
    bool connected = false;  ///< To this machine. It does not advertise meanwhile.
};

struct BleScanOptions {
    std::string adapter;  ///< Such as "hci1". By default, the first that is on.
    Milliseconds duration = 5000;
};

/// Listens for the whole duration, and returns the peers in order of address. Throws `RunError`
/// if Bluetooth cannot be used.
[[nodiscard]] std::vector<BlePeer> scan_ble(const BleScanOptions& options = {});

}  // namespace fedling
