#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fedling/link/session.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/runtime/transport.hpp>

#include "runtime/peer_buffers.hpp"

namespace fedling {

/// Moves bytes between a connection and its session, and stops when either cannot take more.
class Pump {
public:
    Pump(Connection& connection, LinkSession& session, bool keyed, SharedBuffers& buffers,
         Traffic& traffic);

    /// Each moves at most a chunk, and returns whether anything moved.
    bool move_input(Instant now);
    bool move_output(Instant now);

    [[nodiscard]] bool has_unsent() const noexcept { return !unsent_.empty(); }
    /// This connection's part of the traffic, since the last call.
    [[nodiscard]] Traffic take_traffic() noexcept { return std::exchange(own_traffic_, {}); }

private:
    void count(std::uint64_t Traffic::* kind, std::uint64_t amount) noexcept;
    std::size_t offer(Bytes input, Instant now);
    std::size_t write(Bytes output);

    Connection& connection_;
    LinkSession& session_;
    SharedBuffers& buffers_;
    Traffic& traffic_;
    Traffic own_traffic_;
    Backlog unread_;
    Backlog unsent_;
    std::vector<std::byte> inbox_;
    std::uint16_t repeats_counted_ = 0;
    bool borrows_inbox_;
};

}  // namespace fedling
