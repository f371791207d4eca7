#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include <fedling/c_api/gatt.h>
#include <fedling/link/settings.hpp>

namespace fedling::ble {

/// What a ble:// URL says.
struct Settings {
    std::set<std::string> addresses;  ///< In upper case. With none, any peer will do.
    std::string adapter;
    std::size_t connections = 8;
    std::size_t packet_bytes = FEDLING_GATT_PACKET_BYTES;
    bool use_sockets = true;

    /// `mtu` is 0 where BlueZ does not tell it.
    [[nodiscard]] std::size_t packet_bytes_at(int mtu) const {
        const auto fitting = static_cast<std::size_t>(std::max(mtu - FEDLING_GATT_HEADER_BYTES, 0));
        return std::clamp(fitting, min_packet_bytes, packet_bytes);
    }
};

}  // namespace fedling::ble
