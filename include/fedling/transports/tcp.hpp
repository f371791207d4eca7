#pragma once

#include <fedling/runtime/transport.hpp>

namespace fedling {

/// Adds tcp://HOST:PORT. Link `fedling::tcp`. Without a key it works on loopback only.
void register_tcp(TransportRegistry& registry);

}  // namespace fedling
