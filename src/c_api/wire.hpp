#pragma once

#include <fedling/federation/protocol_link.hpp>

#include "c_api/board.hpp"
#include "c_api/memory.hpp"

namespace fedling::c_api {

/// Moves bytes between a port's callbacks and a link, and follows the port's connections.
class Wire {
public:
    [[nodiscard]] static fedling_status check(const fedling_port& port, bool keyed) noexcept;

    /// `memory` has `link_bytes`. It is borrowed, as are `link` and `board`.
    Wire(const fedling_port& port, Role role, ProtocolLink& link, Board& board,
         MutableBytes memory) noexcept
        : port_(port), link_(link), board_(board), memory_(memory), role_(role) {}

    void receive() noexcept;
    void send() noexcept;
    /// Drops the session. The next `receive` starts another.
    void hang_up() noexcept;

    /// Whether there is no stream, and nothing is left to send.
    [[nodiscard]] bool is_idle() const noexcept { return link_.is_idle() && unsent_.empty(); }
    [[nodiscard]] Instant deadline() const noexcept;

private:
    void follow_connection() noexcept;

    fedling_port port_;
    ProtocolLink& link_;
    Board& board_;
    MutableBytes memory_;  // A buffer for output, one for input, and the session's.
    Bytes unsent_;
    std::uint16_t connection_ = 0;  // Its packet size, or 1 on a line; 0 if there is none.
    Role role_;
    bool has_more_input_ = false;
    std::optional<LinkEnd> reported_;
};

}  // namespace fedling::c_api
