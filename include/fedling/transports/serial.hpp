#pragma once

#include <fedling/runtime/transport.hpp>

namespace fedling {

/// Adds serial:///dev/ttyACM0?baud=115200. Link `fedling::serial`.
void register_serial(TransportRegistry& registry);

}  // namespace fedling
