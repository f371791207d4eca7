#include "lab/radio_link.hpp"

#include <algorithm>

namespace fedling {
namespace {

LinkSettings settings_for(Role role, const JobChannel& channel) {
    return {.role = role, .medium = Medium::lossy_packets(channel.packet_bytes)};
}

}  // namespace

RadioLink::End::End(const LinkSettings& settings)
    : memory(link_memory_bytes(settings, false)), session(settings, memory, *this, 0) {}

std::size_t RadioLink::End::receive(Bytes input, Instant /*now*/) noexcept {
    const std::size_t count = std::min(input.size(), awaited.size());
    std::copy_n(input.begin(), count, awaited.begin());
    awaited = awaited.subspan(count);
    return count;
}

std::size_t RadioLink::End::transmit(MutableBytes output, Instant /*now*/) noexcept {
    const std::size_t count = std::min(output.size(), unsent.size());
    std::copy_n(unsent.begin(), count, output.begin());
    unsent = unsent.subspan(count);
    return count;
}

RadioLink::RadioLink(const JobChannel& channel, double bits_per_second, Radio& radio, Costs& costs)
    : radio_(radio),
      costs_(costs),
      ms_per_bit_(1000 / bits_per_second),
      worker_(settings_for(Role::worker, channel)),
      leader_(settings_for(Role::leader, channel)),
      packet_(channel.packet_bytes) {}

bool RadioLink::send_packet(End& from, End& to, std::uint64_t& bits) {
    from.session.advance(now());
    const MutableBytes packet = std::span(packet_).first(from.session.transmit(packet_, now()));
    if (packet.empty()) return false;
    const std::uint64_t packet_bits = std::uint64_t{8} * packet.size();
    bits += packet_bits;
    sent_bytes_ += packet.size();
    clock_ms_ += ms_per_bit_ * static_cast<double>(packet_bits);
    radio_.begin_packet();
    costs_.exposed_bits += packet_bits;
    costs_.bit_errors += radio_.send(packet);
    to.session.receive(packet, now());
    return true;
}

bool RadioLink::carry(Role sender, MutableBytes bytes) {
    constexpr std::uint64_t most_bytes_per_byte = 100;
    const std::uint64_t grace_bytes = std::uint64_t{4096} * packet_.size();
    End& receiver = sender == Role::worker ? leader_ : worker_;
    (sender == Role::worker ? worker_ : leader_).unsent = bytes;
    receiver.awaited = bytes;
    while (!receiver.awaited.empty()) {
        const std::uint64_t arrived = carried_bytes_ + bytes.size() - receiver.awaited.size();
        if (sent_bytes_ > grace_bytes + most_bytes_per_byte * arrived) return false;
        const bool went_up = send_packet(worker_, leader_, costs_.bits_up);
        const bool went_down = send_packet(leader_, worker_, costs_.bits_down);
        if (went_up || went_down) continue;
        const Instant next = std::min(worker_.session.deadline(), leader_.session.deadline());
        if (next == never) return receiver.awaited.empty();
        clock_ms_ = static_cast<double>(std::max(next, now() + 1));
    }
    carried_bytes_ += bytes.size();
    return true;
}

}  // namespace fedling
