#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/packet.hpp>
#include <fedling/link/round_trip.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/time.hpp>

namespace fedling::link {

/// Cuts a stream into packets, keeps them until the peer has consumed them, and repeats the lost.
class SendWindow {
public:
    /// `refill` is the room that `writable` offers, in one piece, so that a record can be sealed
    /// in place.
    static constexpr std::size_t memory_bytes(std::size_t packets, std::size_t payload,
                                              std::size_t refill) noexcept {
        return packets * payload + refill;
    }

    SendWindow() noexcept = default;
    SendWindow(MutableBytes memory, std::size_t packets, std::size_t payload_bytes,
               std::size_t refill_bytes) noexcept;

    /// Room for more of the stream; empty unless the next packet needs it.
    [[nodiscard]] MutableBytes writable() noexcept;
    void commit(std::size_t bytes) noexcept { end_ += bytes; }

    /// The packet to send now, if any. Its payload is valid until the next call of any kind.
    [[nodiscard]] std::optional<DataPacket> next_packet(Instant now) noexcept;
    void accept(const AckPacket& ack, Instant now) noexcept;

    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept { return timeout_at_; }
    [[nodiscard]] std::uint32_t base() const noexcept { return base_; }
    /// Whether the next packet is a repeat.
    [[nodiscard]] bool has_lost() const noexcept { return lost_ != 0; }
    /// Whether the peer has consumed everything.
    [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }

private:
    struct Sent {
        std::uint16_t bytes = 0;
        std::uint16_t stamp = 0;
    };

    /// Enough to keep a line busy while acknowledgements come back.
    static constexpr std::uint8_t min_flight = 4;

    [[nodiscard]] Sent& sent(std::size_t offset) noexcept;
    [[nodiscard]] std::uint32_t missing() const noexcept;
    [[nodiscard]] bool may_add_packet() const noexcept;
    [[nodiscard]] DataPacket send(std::size_t offset, Instant now) noexcept;
    void release(std::uint32_t packets) noexcept;
    void measure(std::uint16_t echo, Instant now) noexcept;
    void find_losses(std::uint16_t echo) noexcept;

    // [begin_, unsent_) is in packets, [unsent_, end_) is waiting to be.
    MutableBytes memory_;
    std::size_t begin_ = 0;
    std::size_t unsent_ = 0;
    std::size_t end_ = 0;
    std::uint16_t payload_bytes_ = 0;
    std::uint16_t refill_bytes_ = 0;

    // Offsets and bits count packets from base_.
    std::array<Sent, max_window_packets> sent_{};
    std::uint32_t base_ = 0;
    std::uint32_t held_ = 0;
    std::uint32_t lost_ = 0;
    std::uint8_t count_ = 0;
    std::uint8_t credit_ = 0;
    std::uint8_t flight_limit_ = min_flight;  // Kept low, so that repeats do not wait in a queue.
    std::uint8_t timeouts_in_a_row_ = 0;
    bool reorders_ = false;

    std::uint16_t stamp_ = 0;
    std::uint16_t newest_echo_ = 0;
    std::uint16_t timed_stamp_ = 0;
    Instant timed_at_ = never;
    Instant timeout_at_ = never;
    RoundTrip round_trip_;
};

}  // namespace fedling::link
