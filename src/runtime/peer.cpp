#include "runtime/peer.hpp"

#include <algorithm>
#include <utility>

#include "runtime/link_wording.hpp"

namespace fedling {
namespace {

constexpr int chunks_per_turn = 8;
/// How long a closed connection waits for the peer to take what is left.
constexpr Milliseconds linger_after_stream = 10'000;
constexpr Milliseconds linger_after_refusal = 1000;

LinkSettings settings_for(PeerCommons& commons, const ConnectionInfo& info) {
    const Medium& medium = info.medium;
    LinkSettings settings{.role = commons.role,
                          .medium = medium,
                          .key = commons.keyring.link_key(),
                          .entropy = &commons.keyring,
                          .record_bytes = max_record_bytes,
                          .burst_bytes = info.burst_bytes};
    if (medium.lossy) {
        // Nothing in a record is usable before its last packet, so slow links get short ones.
        constexpr std::size_t window_bytes = 32U << 10;
        const std::size_t packet = std::max(medium.packet_bytes, link::max_framed_packet_bytes);
        settings.window_packets = std::max<std::size_t>(window_bytes / packet, 4);
        settings.record_bytes = 4 * packet;
    }
    return settings;
}

std::size_t memory_for(PeerCommons& commons, const ConnectionInfo& info) {
    const LinkSettings settings = settings_for(commons, info);
    return info.medium.lossy ? link_memory_bytes(settings, settings.key != nullptr) : 0;
}

}  // namespace

Peer::Peer(PeerCommons& commons, PeerOwner& owner, std::unique_ptr<Connection> connection,
           Milliseconds patience)
    : commons_(commons),
      owner_(owner),
      connection_(std::move(connection)),
      memory_(memory_for(commons, info())),
      session_(settings_for(commons, info()), memory_, *this, EventLoop::now()),
      pump_(*connection_, session_, commons.keyring.link_key() != nullptr, commons.buffers,
            commons.traffic),
      timer_(commons.loop, [this] { wake(); }),
      patience_(patience),
      silent_at_(info().medium.lossy ? EventLoop::now() + patience : never),
      is_last_stream_(!info().medium.lossy) {
    connection_->report_to(*this);
}

void Peer::wake() {
    if (std::exchange(turn_is_posted_, true)) return;
    commons_.loop.post([weak = weak_from_this()] {
        if (const auto self = weak.lock()) self->take_turn();
    });
}

void Peer::close() {
    session_.close();
    wake();
}

void Peer::expel(LinkEnd why) {
    expelled_ = why;
    session_.abort();
    wake();
}

void Peer::shut_down() {
    is_last_stream_ = true;
    close();
}

void Peer::take_turn() {
    turn_is_posted_ = false;
    if (finished_) return;
    const Instant now = EventLoop::now();
    move_bytes(now);
    if (now >= silent_at_) {
        silent_at_ = never;
        if (!owner_.silent(*this)) shut_down();
    }
    if (is_last_stream_ && session_.is_idle()) wind_down(now);

    if (connection_error_ || now >= linger_until_) {
        finish(now);
    } else {
        timer_.set(linger_until_ != never ? linger_until_
                                          : std::min(session_.deadline(), silent_at_));
    }
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
}

/// The handler, if its bytes and the connection's are the same.
StreamHandler* Peer::plain_handler() const noexcept {
    const bool is_plain = !info().medium.lossy && commons_.keyring.link_key() == nullptr;
    return is_plain && is_open() && !expelled_ ? handler_.get() : nullptr;
}

void Peer::move_bytes(Instant now) {
    for (int chunk = 0; chunk < chunks_per_turn; ++chunk) {
        bool moved = pump_.move_input(now, plain_handler());
        if (connection_error_) return;
        session_.advance(now);
        if (!sent_finish_ && pump_.move_output(now, plain_handler())) {
            moved = true;
            if (linger_until_ != never) linger_until_ = now + linger_after_stream;
        }
        if (!moved) return;
    }
    wake();
}

/// The last stream is over. What the session wrote still has to get out.
void Peer::wind_down(Instant now) {
    const bool stalled = stream_end_ && stream_end_ != LinkEnd::closed_here;
    if ((expelled_ || stalled) && !info().medium.lossy) {
        linger_until_ = now;
        return;
    }
    if (linger_until_ == never) {
        linger_until_ = now + (has_opened_ ? linger_after_stream : linger_after_refusal);
    }
    if (pump_.has_unsent() || std::exchange(sent_finish_, true)) return;
    release_handler();
    connection_->finish();
}

void Peer::finish(Instant now) {
    finished_ = true;
    const bool orderly = connection_error_ && connection_error_->empty() && !info().medium.lossy;
    session_.disconnect(orderly ? LinkEnd::closed_by_peer : LinkEnd::connection_lost, now);
    if (stream_end_ == LinkEnd::closed_here && !expelled_ && pump_.has_unsent()) {
        stream_end_ = LinkEnd::connection_lost;
    }
    release_handler();
    owner_.finished(*this);
}

void Peer::ended(std::string error) {
    if (!connection_error_) connection_error_ = std::move(error);
    wake();
}

Connection::Need Peer::need() const {
    if (!handler_) return Connection::Need::unproven;
    return handler_->can_wait() ? Connection::Need::can_wait : Connection::Need::pressing;
}

void Peer::turn_over() {
    if (!expelled_) expelled_ = LinkEnd::turn_over;
    ended({});
}

/// The core is built without exceptions, so one waits here until the end of the turn.
template <typename Call>
void Peer::guarded(Call call) noexcept {
    try {
        call();
    } catch (...) {
        if (!exception_) exception_ = std::current_exception();
        expelled_ = LinkEnd::closed_here;
        session_.abort();
    }
}

void Peer::opened(std::string_view name, Instant /*now*/) noexcept {
    has_opened_ = true;
    expelled_.reset();
    silent_at_ = never;
    if (is_last_stream_ && info().medium.lossy) {
        session_.abort();
        return;
    }
    guarded([&] {
        name_ = name;
        handler_ = owner_.opened(*this);
    });
    if (!handler_) session_.abort();
}

std::size_t Peer::receive(Bytes input, Instant /*now*/) noexcept {
    std::size_t used = 0;
    if (handler_ && !expelled_) guarded([&] { used = handler_->receive(input); });
    return used;
}

std::size_t Peer::transmit(MutableBytes output, Instant /*now*/) noexcept {
    std::size_t written = 0;
    if (handler_ && !expelled_) guarded([&] { written = handler_->transmit(output); });
    return written;
}

void Peer::closed(const LinkFault& fault, Instant now) noexcept {
    stream_end_ = expelled_.value_or(fault.end);
    // On a reliable medium, the handler hears once the last bytes have left the backlog.
    if (!info().medium.lossy) return;
    silent_at_ = now + patience_;
    release_handler();
}

void Peer::failed(const LinkFault& fault, Instant now) noexcept {
    // A board of the fleet next door should not be kept from its own leader.
    if (fault.is_mismatch() && silent_at_ != never) {
        silent_at_ = std::min(silent_at_, now + linger_after_refusal);
    }
    guarded([&] { owner_.failed(*this, fault); });
}

void Peer::stray(Bytes bytes) noexcept {
    guarded([&] {
        for (const std::string& line : debug_lines_.add(bytes)) owner_.printed(*this, line);
    });
}

void Peer::release_handler() noexcept {
    const std::optional<LinkEnd> end = std::exchange(stream_end_, std::nullopt);
    if (!end || !handler_) return;
    guarded([&] {
        const auto handler = std::move(handler_);
        std::string reason = describe({.end = *end, .name = name_}, commons_.role).cause;
        if (*end == LinkEnd::connection_lost && connection_error_ && !connection_error_->empty()) {
            reason += " (" + *connection_error_ + ")";
        }
        handler->closed(*end, reason);
    });
}

}  // namespace fedling
