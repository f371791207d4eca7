#pragma once

#include <array>
#include <cstdint>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// Moves bytes between a leader and a worker in one process, until neither has more to say.
/// Returns them as the leader would count them. `on_the_way(sender, bytes)` may change them.
Traffic exchange(LeaderProtocol& leader, ConnectionId connection, auto& worker, auto on_the_way) {
    std::array<std::byte, 16'384> buffer;
    Traffic traffic;
    while (true) {
        const std::size_t up = worker.transmit(buffer);
        on_the_way(Role::worker, std::span(buffer).first(up));
        leader.receive(connection, std::span(buffer).first(up));
        const std::size_t down = leader.transmit(connection, buffer);
        on_the_way(Role::leader, std::span(buffer).first(down));
        worker.receive(std::span(buffer).first(down));
        if (up + down == 0) return traffic;
        traffic.received_bytes += up;
        traffic.sent_bytes += down;
    }
}

inline Traffic exchange(LeaderProtocol& leader, ConnectionId connection, WorkerProtocol& worker) {
    return exchange(leader, connection, worker, [](Role /*sender*/, MutableBytes /*bytes*/) {});
}

}  // namespace fedling
