#pragma once

#include <array>
#include <cstdint>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// Moves bytes between a leader and a worker in one process, until neither has more to say.
/// Returns them as the leader would count them.
inline Traffic exchange(LeaderProtocol& leader, ConnectionId connection, WorkerProtocol& worker) {
    std::array<std::byte, 16'384> buffer;
    Traffic traffic;
    while (true) {
        const std::size_t up = worker.transmit(buffer);
        leader.receive(connection, std::span(buffer).first(up));
        const std::size_t down = leader.transmit(connection, buffer);
        worker.receive(std::span(buffer).first(down));
        if (up + down == 0) return traffic;
        traffic.received_bytes += up;
        traffic.sent_bytes += down;
    }
}

}  // namespace fedling
