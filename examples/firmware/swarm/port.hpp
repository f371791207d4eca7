#pragma once

#include <cstddef>
#include <optional>

#include <fedling/swarm/node.hpp>

extern "C" {
#include "boards/cortex_m.h"
}

/// What the swarm needs of a board beyond boards/microbit.c, which has the clock, the random
/// numbers, the flash and the serial line. Nothing here waits for more than a moment.
namespace port {

using fedling::Instant;
using fedling::swarm::Packet;

struct Input {
    std::optional<Packet> packet;
    std::optional<fedling::swarm::Contacts> contacts;
};

void start();
[[nodiscard]] Input poll(Instant now);
void broadcast(const Packet& packet);
/// Called all the time, so that it can scan the LEDs.
void show(const fedling::swarm::Node& node, Instant now);
/// Returns how many of the bytes the serial line has taken.
[[nodiscard]] std::size_t send_to_pc(fedling::Bytes bytes);

}  // namespace port
