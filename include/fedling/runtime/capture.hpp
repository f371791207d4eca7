#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <fedling/runtime/transport.hpp>

namespace fedling {

struct CaptureOptions {
    std::string url;  ///< Of a serial port.
    /// A file that ends in .csv, for rows, or else a folder, for frames. Either is only added to.
    std::filesystem::path out;
    std::string label;
    std::uint32_t count = 0;           ///< 0 for no limit.
    std::vector<std::string> columns;  ///< The names of the numbers in a reading.
    std::uint32_t window = 1;          ///< Readings that make one row.
    bool stop_on_signal = false;       ///< Makes Ctrl-C and SIGTERM end it as if it were done.
    std::function<void(const std::string&)> log;
};

/// Saves the frames or the rows that a board sends, each as soon as it is whole, and returns how
/// many. Throws InputError, or RunError if the port is lost.
std::uint32_t capture(const TransportRegistry& transports, const CaptureOptions& options);

}  // namespace fedling
