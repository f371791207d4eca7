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

    /// Each moves one piece, and returns whether anything moved. Pass the stream's `handler` if the
    /// session does not change its bytes, which can then be moved in place.
    bool move_input(Instant now, StreamHandler* handler);
    bool move_output(Instant now, StreamHandler* handler);

    [[nodiscard]] bool has_unsent() const noexcept { return !unsent_.empty(); }
    /// This connection's part of the traffic, since the last call.
    [[nodiscard]] Traffic take_traffic() noexcept { return std::exchange(own_traffic_, {}); }

private:
    void count(std::uint64_t Traffic::* kind, std::uint64_t amount) noexcept;
    [[nodiscard]] MutableBytes input_buffer(StreamHandler* handler);
    std::size_t offer(Bytes input, Instant now);
    std::size_t write(Bytes output);
    std::size_t write_kept(Bytes output, Instant now);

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
