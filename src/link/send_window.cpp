#include <fedling/link/send_window.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace fedling::link {
namespace {

/// On a link that reorders, a packet is lost once one sent this many stamps later has arrived.
constexpr std::uint16_t reorder_allowance = 3;

std::uint32_t low_bits(std::uint32_t count) noexcept {
    return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
}

/// How much later `stamp` is than `other`; negative if it is earlier.
int stamps_after(std::uint16_t stamp, std::uint16_t other) noexcept {
    return static_cast<std::int16_t>(stamp - other);
}

}  // namespace

SendWindow::SendWindow(MutableBytes memory, std::size_t packets, std::size_t payload_bytes,
                       std::size_t refill_bytes) noexcept
    : memory_(memory),
      payload_bytes_(static_cast<std::uint16_t>(payload_bytes)),
      refill_bytes_(static_cast<std::uint16_t>(refill_bytes)),
      credit_(static_cast<std::uint8_t>(packets)) {}

MutableBytes SendWindow::writable() noexcept {
    if (end_ - unsent_ >= payload_bytes_ || !may_add_packet()) return {};
    if (memory_.size() - end_ < refill_bytes_) {
        std::memmove(memory_.data(), memory_.data() + begin_, end_ - begin_);
        unsent_ -= begin_;
        end_ -= begin_;
        begin_ = 0;
    }
    return memory_.subspan(end_, refill_bytes_);
}

std::optional<DataPacket> SendWindow::next_packet(Instant now) noexcept {
    if (lost_ != 0) {
        const auto offset = static_cast<std::size_t>(std::countr_zero(lost_));
        lost_ &= lost_ - 1;
        return send(offset, now);
    }
    if (unsent_ == end_ || !may_add_packet()) return std::nullopt;
    const std::size_t bytes = std::min<std::size_t>(end_ - unsent_, payload_bytes_);
    sent(count_).bytes = static_cast<std::uint16_t>(bytes);
    unsent_ += bytes;
    return send(count_++, now);
}

void SendWindow::accept(const AckPacket& ack, Instant now) noexcept {
    const std::uint32_t consumed = ack.base - base_;
    if (consumed > count_) return;  // A later one overtook it.

    const auto echo = static_cast<std::uint16_t>(stamp_ - ((stamp_ - ack.stamp) & stamp_mask));
    measure(echo, now);
    release(consumed);
    const std::uint32_t arrived = ack.held & missing();
    held_ |= arrived;
    lost_ &= ~held_;
    find_losses(echo);

    const bool progress = consumed != 0 || arrived != 0;
    if (progress) timeouts_in_a_row_ = 0;
    if (progress || timeout_at_ == never) {
        timeout_at_ = count_ == 0 ? never : now + round_trip_.timeout(timeouts_in_a_row_);
    }
}

void SendWindow::advance(Instant now) noexcept {
    if (now < timeout_at_) return;
    timeout_at_ = never;
    if (timeouts_in_a_row_ < UINT8_MAX) ++timeouts_in_a_row_;
    // Only one packet is repeated: its acknowledgement will show what else is lost. If all have
    // arrived, the repeat asks whether there is new credit.
    lost_ |= missing() != 0 ? 1U << std::countr_zero(missing()) : 1U;
    stamp_ += reorder_allowance;
}

SendWindow::Sent& SendWindow::sent(std::size_t offset) noexcept {
    return sent_[(base_ + offset) % sent_.size()];
}

std::uint32_t SendWindow::missing() const noexcept {
    return low_bits(count_) & ~held_;
}

bool SendWindow::may_add_packet() const noexcept {
    return count_ < credit_ && std::popcount(missing()) < flight_limit_;
}

DataPacket SendWindow::send(std::size_t offset, Instant now) noexcept {
    sent(offset).stamp = ++stamp_;
    if (timed_at_ == never) {
        timed_at_ = now;
        timed_stamp_ = stamp_;
    }
    if (timeout_at_ == never) timeout_at_ = now + round_trip_.timeout(timeouts_in_a_row_);

    std::size_t start = begin_;
    for (std::size_t before = 0; before < offset; ++before) start += sent(before).bytes;
    return {.number = static_cast<std::uint32_t>(base_ + offset),
            .stamp = static_cast<std::uint8_t>(stamp_ & stamp_mask),
            .payload = memory_.subspan(start, sent(offset).bytes)};
}

void SendWindow::release(std::uint32_t packets) noexcept {
    for (; packets != 0; --packets) {
        begin_ += sent(0).bytes;
        ++base_;
        --count_;
        held_ >>= 1;
        lost_ >>= 1;
    }
}

void SendWindow::measure(std::uint16_t echo, Instant now) noexcept {
    const int late = stamps_after(echo, timed_stamp_);
    if (timed_at_ == never || late < 0) return;
    const Milliseconds elapsed = now - timed_at_;
    timed_at_ = never;
    // One acknowledgement may cover two packets. Any later, and the time includes a loss.
    if (late > 1) return;

    round_trip_.add_sample(elapsed);
    if (round_trip_.shows_queue(elapsed)) {
        if (flight_limit_ > min_flight) --flight_limit_;
    } else if (std::popcount(missing()) >= flight_limit_) {
        flight_limit_ += 2;
    }
}

void SendWindow::find_losses(std::uint16_t echo) noexcept {
    if (stamps_after(echo, newest_echo_) < 0) {
        reorders_ = true;
        return;
    }
    newest_echo_ = echo;
    const int allowance = reorders_ ? reorder_allowance : 1;
    for (std::uint32_t rest = missing(); rest != 0; rest &= rest - 1) {
        const int offset = std::countr_zero(rest);
        if (stamps_after(echo, sent(offset).stamp) >= allowance) lost_ |= 1U << offset;
    }
}

}  // namespace fedling::link
