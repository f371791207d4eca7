#include <fedling/link/reliable_link.hpp>

#include <algorithm>

#include <fedling/spec/random.hpp>

namespace fedling::link {
namespace {

/// Beacons are frequent for as long as a board takes to boot, and then rarer.
constexpr std::uint8_t quick_beacons = 20;
constexpr Milliseconds quick_beacon_interval = 250;
constexpr Milliseconds slow_beacon_interval = 1000;

Role other(Role role) noexcept {
    return role == Role::worker ? Role::leader : Role::worker;
}

ControlKind search_kind(Role role) noexcept {
    return role == Role::worker ? ControlKind::hello : ControlKind::call;
}

}  // namespace

ReliableLink::ReliableLink(const LinkSettings& settings, const Layout& layout, MutableBytes memory,
                           Instant now) noexcept
    : send_memory_(memory.first(layout.send_bytes)),
      receive_memory_(memory.subspan(layout.send_bytes, layout.receive_bytes)),
      entropy_(settings.entropy),
      packet_bytes_(static_cast<std::uint16_t>(layout.packet_bytes)),
      refill_bytes_(static_cast<std::uint16_t>(layout.refill_bytes)),
      window_packets_(static_cast<std::uint8_t>(layout.window_packets)),
      role_(settings.role) {
    search(now, 0);
}

ReliableLink::Change ReliableLink::receive(Bytes packet, Instant now) noexcept {
    if (const auto control = decode_control(packet)) return receive_control(*control, now);
    if (!has_stream()) return {};

    const Flow flow{epochs_, other(role_)};
    if (const auto data = decode_data(packet, flow, incoming_.base())) {
        if (incoming_.is_repeat(*data)) ++repeats_;
        incoming_.accept(*data, now);
    } else if (const auto ack = decode_ack(packet, flow, outgoing_.base())) {
        outgoing_.accept(*ack, now);
    } else {
        return {};
    }
    state_ = State::established;
    beacon_due_ = false;
    beacon_at_ = never;
    return {};
}

std::size_t ReliableLink::transmit(MutableBytes output, Instant now) noexcept {
    if (reply_) {
        const std::size_t size = encode(*reply_, output);
        reply_.reset();
        return size;
    }
    if (beacon_due_) {
        beacon_due_ = false;
        if (beacons_ < quick_beacons) ++beacons_;
        beacon_at_ =
            now + (beacons_ < quick_beacons ? quick_beacon_interval : slow_beacon_interval);
        return encode(control(has_stream() ? ControlKind::confirm : search_kind(role_), epochs_),
                      output);
    }
    if (!has_stream()) return 0;

    const Flow flow{epochs_, role_};
    if (incoming_.ack_due()) return encode(incoming_.take_ack(), flow, output);
    if (outgoing_.has_lost()) ++repeats_;
    const auto data = outgoing_.next_packet(now);
    return data ? encode(*data, flow, output) : 0;
}

void ReliableLink::advance(Instant now) noexcept {
    if (now >= beacon_at_) {
        beacon_due_ = true;
        beacon_at_ = never;
    }
    incoming_.advance(now);
    outgoing_.advance(now);
}

Instant ReliableLink::deadline() const noexcept {
    return std::min({beacon_at_, incoming_.deadline(), outgoing_.deadline()});
}

void ReliableLink::end_stream(Instant now, Milliseconds pause) noexcept {
    if (!has_stream()) return;
    reply_ = control(ControlKind::close, epochs_);
    search(now, pause);
}

ReliableLink::Change ReliableLink::receive_control(const ControlPacket& packet,
                                                   Instant now) noexcept {
    if (packet.version != link_version) {
        return lose_stream({.end = LinkEnd::wrong_version, .peer_version = packet.version}, now);
    }
    if (packet.kind == search_kind(role_)) {
        // A line that echoes brings back this end's own beacons.
        if (has_stream() || packet.epochs == epochs_) return {};
        return {.ended = LinkFault{.end = LinkEnd::same_role}};
    }
    if (packet.kind == ControlKind::close) {
        if (!has_stream() || packet.epochs != epochs_) return {};
        return lose_stream({.end = LinkEnd::closed_by_peer}, now);
    }
    return role_ == Role::worker ? receive_as_worker(packet, now) : receive_as_leader(packet, now);
}

ReliableLink::Change ReliableLink::receive_as_worker(const ControlPacket& packet,
                                                     Instant now) noexcept {
    if (!has_stream()) {
        if (packet.kind != ControlKind::welcome || packet.epochs.worker != epochs_.worker)
            return {};
        begin_stream(packet, State::confirming);
        return {.began = true};
    }
    if (packet.kind == ControlKind::unknown && packet.epochs == epochs_) {
        return lose_stream({.end = LinkEnd::peer_restarted}, now);
    }
    // The call may be an old one, so the leader is asked before anything is given up.
    if (packet.kind == ControlKind::call) reply_ = control(ControlKind::confirm, epochs_);
    return {};
}

/// A hello may be an old one too, so a stream gives way only when a fresh offer is confirmed.
ReliableLink::Change ReliableLink::receive_as_leader(const ControlPacket& packet,
                                                     Instant now) noexcept {
    Change change;
    if (packet.kind == ControlKind::hello) {
        if (offer_.leader == 0 || offer_.worker != packet.epochs.worker) {
            offer_ = {packet.epochs.worker, new_epoch(now)};
        }
        reply_ = control(ControlKind::welcome, offer_);
    } else if (packet.kind == ControlKind::confirm) {
        if (offer_.leader != 0 && packet.epochs == offer_) {
            if (has_stream()) change.ended = LinkFault{.end = LinkEnd::peer_restarted};
            change.began = true;
            begin_stream(packet, State::established);
        }
        if (has_stream() && packet.epochs == epochs_) {
            incoming_.request_ack();
        } else {
            reply_ = control(ControlKind::unknown, packet.epochs);
        }
    }
    return change;
}

ReliableLink::Change ReliableLink::lose_stream(const LinkFault& fault, Instant now) noexcept {
    if (has_stream()) search(now, quick_beacon_interval);
    return {.ended = fault};
}

void ReliableLink::begin_stream(const ControlPacket& peer, State state) noexcept {
    state_ = state;
    epochs_ = peer.epochs;
    offer_ = {};
    beacons_ = 0;
    beacon_due_ = state == State::confirming;
    beacon_at_ = never;

    const std::size_t packets = std::min(window_packets_, peer.window_packets);
    const std::size_t payload = std::min(packet_bytes_, peer.packet_bytes) - data_overhead_bytes;
    outgoing_ = SendWindow(send_memory_, packets, payload, refill_bytes_);
    incoming_ = ReceiveWindow(receive_memory_, packets, payload);
}

void ReliableLink::search(Instant now, Milliseconds pause) noexcept {
    state_ = State::searching;
    epochs_ =
        role_ == Role::worker ? Epochs{.worker = new_epoch(now)} : Epochs{.leader = new_epoch(now)};
    beacons_ = 0;
    beacon_due_ = pause == 0;
    beacon_at_ = beacon_due_ ? never : now + pause;
    outgoing_ = {};
    incoming_ = {};
}

ControlPacket ReliableLink::control(ControlKind kind, Epochs epochs) const noexcept {
    return {.kind = kind,
            .epochs = epochs,
            .packet_bytes = packet_bytes_,
            .window_packets = window_packets_};
}

/// Never 0. Without entropy it still differs from the last, and the peer's half of the pair keeps
/// a restart from reviving an old stream.
std::uint32_t ReliableLink::new_epoch(Instant now) noexcept {
    std::uint32_t epoch = 0;
    if (entropy_ == nullptr || !entropy_->fill(std::as_writable_bytes(std::span(&epoch, 1)))) {
        epoch = mix_bits32(last_epoch_ + static_cast<std::uint32_t>(now) + 1);
    }
    last_epoch_ = std::max<std::uint32_t>(epoch, 1);
    return last_epoch_;
}

}  // namespace fedling::link
