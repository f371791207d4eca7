#include <fedling/link/session.hpp>

#include <algorithm>

#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

constexpr Milliseconds reliable_handshake_limit = 10'000;
/// Allows for repeats, and for a small processor's seconds of key exchange.
constexpr Milliseconds lossy_handshake_limit = 30'000;
/// How long a closing stream waits for a peer that takes nothing.
constexpr Milliseconds flush_limit = 10'000;

/// How long a lossy link rests before it asks for a new stream.
constexpr Milliseconds pause_after_close = 250;
constexpr Milliseconds pause_after_mismatch = 3000;

}  // namespace

LinkSession::LinkSession(const LinkSettings& settings, MutableBytes memory, LinkHandler& handler,
                         Instant now) noexcept
    : LinkSession(settings, link::Layout(settings, settings.key != nullptr), memory, handler, now) {
}

LinkSession::LinkSession(const LinkSettings& settings, const link::Layout& layout,
                         MutableBytes memory, LinkHandler& handler, Instant now) noexcept
    : handler_(handler),
      channel_(settings, layout.record_bytes, handler),
      last_turn_(now),
      output_bytes_(static_cast<std::uint16_t>(layout.output_bytes)) {
    const bool lossy = settings.medium.lossy;
    if (lossy || !memory.empty()) {
        FEDLING_ASSERT(memory.size() >= layout.memory_bytes());
        lend_memory(memory.first(layout.memory_bytes()).last(layout.inbox_bytes));
    }
    if (!lossy) {
        begin_stream(now);
        return;
    }
    FEDLING_ASSERT(layout.packet_bytes >= min_packet_bytes);
    link_.emplace(settings, layout, memory, now);
    if (settings.medium.needs_frames()) {
        frames_.emplace(
            memory.subspan(layout.send_bytes + layout.receive_bytes, layout.frame_bytes));
    }
}

std::size_t LinkSession::receive(Bytes input, Instant now) noexcept {
    std::size_t used = input.size();
    if (frames_) {
        while (!input.empty()) {
            const auto found = frames_->read(input);
            if (!found.packet.empty()) receive_packet(found.packet, now);
            if (!found.stray.empty()) handler_.stray(found.stray);
        }
    } else if (link_) {
        receive_packet(input, now);
    } else {
        used = channel_.receive(input, now);
    }
    settle(now);
    return used;
}

std::size_t LinkSession::transmit(MutableBytes output, Instant now) noexcept {
    FEDLING_ASSERT(output.size() >= output_bytes_);
    settle(now);
    std::size_t size = 0;
    if (frames_) {
        size = transmit_packet(output.subspan(link::frame_prefix_bytes), now);
        if (size != 0) size = link::frame_in_place(output, size);
    } else if (link_) {
        size = transmit_packet(output, now);
    } else {
        size = transmit_bytes(output, now);
    }
    settle(now);
    return size;
}

void LinkSession::advance(Instant now) noexcept {
    settle(now);
    if (now >= give_up_at_) {
        end_stream(state_ == State::running ? LinkEnd::timed_out : LinkEnd::connection_lost, now);
    }
    if (link_) {
        deliver(now);
        link_->advance(now);
    }
}

Instant LinkSession::deadline() const noexcept {
    const bool unsettled =
        state_ == State::aborting || (state_ == State::closing && give_up_at_ == never);
    if (unsettled) return last_turn_;
    return std::min(give_up_at_, link_ ? link_->deadline() : never);
}

void LinkSession::close() noexcept {
    if (state_ != State::running) return;
    state_ = is_open() ? State::closing : State::aborting;
    give_up_at_ = never;
    channel_.stop_receiving();
}

void LinkSession::abort() noexcept {
    if (state_ == State::idle) return;
    state_ = State::aborting;
    channel_.stop_receiving();
}

void LinkSession::disconnect(LinkEnd why, Instant now) noexcept {
    end_stream(why, now);
}

bool LinkSession::is_idle() const noexcept {
    return state_ == State::idle && !(link_ && link_->owes_reply());
}

void LinkSession::receive_packet(Bytes packet, Instant now) noexcept {
    const std::uint32_t base = link_->outgoing().base();
    const auto change = link_->receive(packet, now);
    if (change.ended) {
        const bool had_stream = state_ != State::idle;
        state_ = State::idle;
        give_up_at_ = never;
        if (had_stream) {
            channel_.end(*change.ended, now);
        } else {
            handler_.failed(*change.ended, now);
        }
    }
    if (change.began) begin_stream(now);
    if (link_->outgoing().base() != base) note_progress(now);
    deliver(now);
}

void LinkSession::deliver(Instant now) noexcept {
    link::ReceiveWindow& incoming = link_->incoming();
    for (Bytes bytes = incoming.readable(); !bytes.empty(); bytes = incoming.readable()) {
        const std::size_t used = channel_.receive(bytes, now);
        incoming.consume(used, now);
        if (used < bytes.size()) break;
    }
    settle(now);
}

std::size_t LinkSession::transmit_bytes(MutableBytes output, Instant now) noexcept {
    if (state_ == State::idle) return 0;
    const std::size_t size = channel_.transmit(output, now);
    if (size != 0) {
        note_progress(now);
    } else if (state_ == State::closing) {
        end_stream(LinkEnd::closed_here, now);
    }
    return size;
}

std::size_t LinkSession::transmit_packet(MutableBytes output, Instant now) noexcept {
    link::SendWindow& outgoing = link_->outgoing();
    bool drained = false;
    bool took_bytes = false;
    while (!drained && (state_ == State::running || state_ == State::closing)) {
        const MutableBytes room = outgoing.writable();
        if (room.empty()) break;
        const std::size_t size = channel_.transmit(room, now);
        outgoing.commit(size);
        drained = size == 0;
        took_bytes |= !drained;
    }
    // A handler may have been refusing input until it could send its answer to the last.
    if (took_bytes) deliver(now);
    settle(now);
    // The peer may be closing too, and waiting for that acknowledgement.
    if (state_ == State::closing && drained && outgoing.empty() && !link_->incoming().ack_due()) {
        end_stream(LinkEnd::closed_here, now);
    }
    return link_->transmit(output, now);
}

void LinkSession::begin_stream(Instant now) noexcept {
    state_ = State::running;
    has_opened_ = false;
    give_up_at_ = now + (link_ ? lossy_handshake_limit : reliable_handshake_limit);
    channel_.begin();
}

void LinkSession::end_stream(LinkEnd why, Instant now) noexcept {
    if (state_ == State::idle) return;
    state_ = State::idle;
    give_up_at_ = never;
    channel_.end({.end = why}, now);
    if (link_) {
        link_->end_stream(now, channel_.met_mismatch() ? pause_after_mismatch : pause_after_close);
    }
}

/// Acts on what the channel and the handler have done, which cannot be done from within their
/// calls.
void LinkSession::settle(Instant now) noexcept {
    last_turn_ = now;
    if (state_ == State::idle) return;
    if (is_open() && !has_opened_) {
        has_opened_ = true;
        give_up_at_ = never;
    }
    if (channel_.has_ended() && state_ == State::running) {
        // A refusal still has to reach the peer.
        state_ = has_opened_ ? State::aborting : State::closing;
        give_up_at_ = never;
    }
    if (state_ == State::aborting) end_stream(LinkEnd::closed_here, now);
    if (give_up_at_ == never) note_progress(now);
}

void LinkSession::note_progress(Instant now) noexcept {
    if (state_ == State::closing) give_up_at_ = now + flush_limit;
}

}  // namespace fedling
