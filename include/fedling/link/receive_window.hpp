#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/link/packet.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/time.hpp>

namespace fedling::link {

/// Puts packets back in order, holds them until they are consumed, and decides when to say so.
class ReceiveWindow {
public:
    static constexpr std::size_t memory_bytes(std::size_t packets, std::size_t payload) noexcept {
        return packets * (sizeof(std::uint16_t) + payload);
    }

    ReceiveWindow() noexcept = default;
    ReceiveWindow(MutableBytes memory, std::size_t packets, std::size_t payload_bytes) noexcept;

    void accept(const DataPacket& packet, Instant now) noexcept;
    /// Whether this packet, or a later one, has come before.
    [[nodiscard]] bool is_repeat(const DataPacket& packet) const noexcept {
        const std::uint32_t offset = packet.number - base_;
        return offset >= packets_ || held_ >> offset != 0;
    }

    /// The next bytes of the stream; more may follow once these are consumed.
    [[nodiscard]] Bytes readable() const noexcept;
    void consume(std::size_t bytes, Instant now) noexcept;

    void request_ack() noexcept { ack_due_ = true; }
    [[nodiscard]] bool ack_due() const noexcept { return ack_due_; }
    [[nodiscard]] AckPacket take_ack() noexcept;

    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept { return ack_due_ ? never : ack_at_; }
    [[nodiscard]] std::uint32_t base() const noexcept { return base_; }

private:
    [[nodiscard]] MutableBytes slot(std::size_t offset) const noexcept;

    MutableBytes memory_;  // A ring of slots, each a length and a payload.
    Instant ack_at_ = never;
    std::uint32_t base_ = 0;
    std::uint32_t held_ = 0;
    std::uint16_t payload_bytes_ = 0;
    std::uint16_t consumed_bytes_ = 0;  // Of the packet at the base.
    std::uint8_t packets_ = 0;
    std::uint8_t base_slot_ = 0;
    std::uint8_t stamp_ = 0;
    bool ack_due_ = false;
};

}  // namespace fedling::link
