#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fedling/spec/bytes.hpp>
#include <fedling/spec/time.hpp>

namespace fedling {

/// Why a stream ended, or never opened.
enum class LinkEnd : std::uint8_t {
    closed_here,
    closed_by_peer,
    connection_lost,
    turn_over,  ///< The transport needs the connection for another peer, for now.
    peer_restarted,
    timed_out,    ///< The peer did not finish the handshake in time.
    not_fedling,  ///< The peer speaks some other protocol.
    not_proven,   ///< The handshake was replayed or altered.
    altered,      ///< A record failed its check.
    // The rest are mismatches, which trying again will not cure.
    same_role,
    wrong_version,
    no_key_here,
    no_key_at_peer,
    wrong_key,
    revoked,
    no_entropy,
};

struct LinkFault {
    LinkEnd end = LinkEnd::closed_here;
    std::uint8_t peer_version = 0;  ///< Set with `wrong_version`.
    /// The name in the worker's key, if it got that far. Unproven, and valid during the call only.
    std::string_view name;

    [[nodiscard]] constexpr bool is_mismatch() const noexcept { return end >= LinkEnd::same_role; }
};

/// What sits on top of a `LinkSession`: the user of one ordered, reliable byte stream at a time.
/// Its functions may call the session's `close` and `abort`, and nothing else of the session.
class LinkHandler {
public:
    /// `name` is the worker's, at either end, as its key proved it; without keys it is empty.
    /// It stays valid until `closed` returns.
    virtual void opened(std::string_view name, Instant now) noexcept = 0;
    /// Returns the bytes used. The rest are offered again, and hold the peer back meanwhile.
    virtual std::size_t receive(Bytes input, Instant now) noexcept = 0;
    /// Fills `output`, which may be as small as one byte. Returns the bytes written.
    virtual std::size_t transmit(MutableBytes output, Instant now) noexcept = 0;
    /// Follows each `opened` exactly once.
    virtual void closed(const LinkFault& fault, Instant now) noexcept = 0;

    /// An attempt ended before its stream opened.
    virtual void failed(const LinkFault& /*fault*/, Instant /*now*/) noexcept {}
    /// Bytes that came between the frames on a serial line, such as debug prints.
    virtual void stray(Bytes /*bytes*/) noexcept {}

protected:
    ~LinkHandler() = default;
};

}  // namespace fedling
