#include <fedling/link/receive_window.hpp>

#include <algorithm>

namespace fedling::link {
namespace {

/// How long an acknowledgement waits, in the hope of covering a second packet.
constexpr Milliseconds ack_delay = 10;

}  // namespace

ReceiveWindow::ReceiveWindow(MutableBytes memory, std::size_t packets,
                             std::size_t payload_bytes) noexcept
    : memory_(memory),
      payload_bytes_(static_cast<std::uint16_t>(payload_bytes)),
      packets_(static_cast<std::uint8_t>(packets)) {}

void ReceiveWindow::accept(const DataPacket& packet, Instant now) noexcept {
    stamp_ = packet.stamp;
    const std::uint32_t offset = packet.number - base_;
    if (offset >= packets_ || (held_ >> offset & 1U) != 0 ||
        packet.payload.size() > payload_bytes_) {
        ack_due_ = true;
        return;
    }
    ByteWriter writer(slot(offset));
    writer.write(static_cast<std::uint16_t>(packet.payload.size()));
    writer.write_bytes(packet.payload);

    const bool in_order = held_ == (1U << offset) - 1;
    const bool more_is_coming = packet.payload.size() == payload_bytes_ && packets_ > 2;
    held_ |= 1U << offset;
    if (in_order && more_is_coming && ack_at_ == never) {
        ack_at_ = now + ack_delay;
    } else {
        ack_due_ = true;
    }
}

Bytes ReceiveWindow::readable() const noexcept {
    if ((held_ & 1U) == 0) return {};
    ByteReader reader(slot(0));
    return reader.read_bytes(reader.read<std::uint16_t>()).subspan(consumed_bytes_);
}

void ReceiveWindow::consume(std::size_t bytes, Instant now) noexcept {
    consumed_bytes_ = static_cast<std::uint16_t>(consumed_bytes_ + bytes);
    if (bytes == 0 || !readable().empty()) return;
    consumed_bytes_ = 0;
    ++base_;
    held_ >>= 1;
    base_slot_ = static_cast<std::uint8_t>((base_slot_ + 1U) % packets_);
    // The sender may be waiting for the credit.
    ack_at_ = std::min(ack_at_, now + ack_delay);
}

AckPacket ReceiveWindow::take_ack() noexcept {
    ack_due_ = false;
    ack_at_ = never;
    return {.base = base_, .stamp = stamp_, .held = held_};
}

void ReceiveWindow::advance(Instant now) noexcept {
    if (now >= ack_at_) ack_due_ = true;
}

MutableBytes ReceiveWindow::slot(std::size_t offset) const noexcept {
    const std::size_t size = memory_bytes(1, payload_bytes_);
    return memory_.subspan((base_slot_ + offset) % packets_ * size, size);
}

}  // namespace fedling::link
