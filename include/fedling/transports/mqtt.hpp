#pragma once

#include <fedling/runtime/transport.hpp>

namespace fedling {

/// Adds mqtt://HOST:PORT/TOPIC and, for TLS to the broker, mqtts://. Link fedling::mqtt.
void register_mqtt(TransportRegistry& registry);

}  // namespace fedling
