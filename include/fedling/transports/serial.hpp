#pragma once

#include <string>
#include <vector>

#include <fedling/runtime/transport.hpp>

namespace fedling {

/// Adds serial:///dev/ttyACM0?baud=115200. Link `fedling::serial`.
void register_serial(TransportRegistry& registry);

struct SerialPort {
    std::string path;         ///< Under /dev/serial/by-id if it has a name there, which lasts.
    std::string description;  ///< A USB device's maker and product, or else the driver.
};

/// The serial ports that have hardware behind them, in order of path. It opens none.
[[nodiscard]] std::vector<SerialPort> list_serial_ports();

}  // namespace fedling
