#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/handler.hpp>
#include <fedling/link/layout.hpp>
#include <fedling/link/packet.hpp>
#include <fedling/link/receive_window.hpp>
#include <fedling/link/send_window.hpp>
#include <fedling/link/settings.hpp>

namespace fedling::link {

/// Makes one ordered byte stream after another out of packets that may be lost, damaged, repeated
/// or reordered, and notices when the peer has restarted.
class ReliableLink {
public:
    /// What a packet did to the stream. If both are set, the old one ended first.
    struct Change {
        std::optional<LinkFault> ended;
        bool began = false;
    };

    /// `memory` starts with the layout's two windows.
    ReliableLink(const LinkSettings& settings, const Layout& layout, MutableBytes memory,
                 Instant now) noexcept;

    [[nodiscard]] Change receive(Bytes packet, Instant now) noexcept;
    /// Writes one packet, if one is due, and returns its size.
    [[nodiscard]] std::size_t transmit(MutableBytes output, Instant now) noexcept;
    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept;

    /// Ends the stream, tells the peer, and asks for no other until `pause` has passed.
    void end_stream(Instant now, Milliseconds pause) noexcept;

    [[nodiscard]] bool has_stream() const noexcept { return state_ != State::searching; }
    [[nodiscard]] bool owes_reply() const noexcept { return reply_.has_value(); }
    /// Counts the packets sent again, and those that came twice or late. It wraps around.
    [[nodiscard]] std::uint16_t repeats() const noexcept { return repeats_; }
    [[nodiscard]] SendWindow& outgoing() noexcept { return outgoing_; }
    [[nodiscard]] ReceiveWindow& incoming() noexcept { return incoming_; }

private:
    enum class State : std::uint8_t {
        searching,
        confirming,  // A worker has a stream, and waits to hear that the leader has it too.
        established,
    };

    [[nodiscard]] Change receive_control(const ControlPacket& packet, Instant now) noexcept;
    [[nodiscard]] Change receive_as_worker(const ControlPacket& packet, Instant now) noexcept;
    [[nodiscard]] Change receive_as_leader(const ControlPacket& packet, Instant now) noexcept;
    [[nodiscard]] Change lose_stream(const LinkFault& fault, Instant now) noexcept;
    void begin_stream(const ControlPacket& peer, State state) noexcept;
    void search(Instant now, Milliseconds pause) noexcept;
    [[nodiscard]] ControlPacket control(ControlKind kind, Epochs epochs) const noexcept;
    [[nodiscard]] std::uint32_t new_epoch(Instant now) noexcept;

    MutableBytes send_memory_;
    MutableBytes receive_memory_;
    Entropy* entropy_;
    std::uint16_t packet_bytes_;
    std::uint16_t refill_bytes_;
    std::uint16_t repeats_ = 0;
    std::uint8_t window_packets_;
    Role role_;

    State state_ = State::searching;
    std::uint8_t beacons_ = 0;
    bool beacon_due_ = false;
    Instant beacon_at_ = never;
    Epochs epochs_;
    Epochs offer_;  // A leader's, to a worker that has not yet confirmed it.
    std::uint32_t last_epoch_ = 0;
    std::optional<ControlPacket> reply_;

    SendWindow outgoing_;
    ReceiveWindow incoming_;
};

}  // namespace fedling::link
