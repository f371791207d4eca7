#include <fedling/link/channel.hpp>

#include <algorithm>

namespace fedling::link {

Channel::Channel(const LinkSettings& settings, std::size_t record_bytes,
                 LinkHandler& handler) noexcept
    : handler_(handler), key_(settings.key), handshake_(settings, record_bytes) {}

void Channel::begin() noexcept {
    state_ = State::greeting;
    receiving_ = true;
    met_mismatch_ = false;
    handshake_.begin();
}

std::size_t Channel::receive(Bytes input, Instant now) noexcept {
    Bytes rest = input;
    if (state_ == State::greeting) {
        handshake_.receive(rest);
        follow_handshake(now);
    }
    if (state_ == State::open && !rest.empty()) {
        rest = rest.subspan(key_ != nullptr ? receive_records(rest, now) : deliver(rest, now));
    }
    return receiving_ ? input.size() - rest.size() : input.size();
}

std::size_t Channel::transmit(MutableBytes output, Instant now) noexcept {
    if (state_ == State::greeting) follow_handshake(now);
    const std::size_t greeting = handshake_.transmit(output);
    output = output.subspan(greeting);
    if (state_ != State::open || output.empty()) return greeting;
    return greeting +
           (key_ != nullptr ? transmit_records(output, now) : handler_.transmit(output, now));
}

void Channel::end(LinkFault fault, Instant now) noexcept {
    if (state_ == State::ended) return;
    const bool was_open = is_open();
    state_ = State::ended;
    receiving_ = false;
    met_mismatch_ = fault.is_mismatch();
    handshake_.forget();
    records_.clear();
    fault.name = handshake_.name();
    if (was_open) {
        handler_.closed(fault, now);
    } else {
        handler_.failed(fault, now);
    }
}

void Channel::follow_handshake(Instant now) noexcept {
    if (const auto fault = handshake_.fault()) {
        end(*fault, now);
    } else if (handshake_.succeeded()) {
        state_ = State::open;
        handler_.opened(handshake_.name(), now);
    }
}

std::size_t Channel::deliver(Bytes payload, Instant now) noexcept {
    std::size_t used = 0;
    while (receiving_ && used < payload.size()) {
        const std::size_t taken = handler_.receive(payload.subspan(used), now);
        if (taken == 0) break;
        used += taken;
    }
    return used;
}

std::size_t Channel::receive_records(Bytes input, Instant now) noexcept {
    // While a payload waits, the first byte offered is the last of its record.
    Bytes rest = records_.payload().empty() ? input : input.subspan(1);
    while (receiving_) {
        records_.consume(deliver(records_.payload(), now));
        if (!records_.payload().empty()) return input.size() - rest.size() - 1;
        if (rest.empty()) break;
        if (!records_.read(*key_->crypto, handshake_.receiving(), rest)) {
            end({.end = LinkEnd::altered}, now);
        }
    }
    return input.size();
}

std::size_t Channel::transmit_records(MutableBytes output, Instant now) noexcept {
    const std::size_t largest = handshake_.record_bytes();
    std::size_t written = 0;
    while (output.size() - written > record_overhead_bytes) {
        const MutableBytes record = output.subspan(written);
        const std::size_t room = std::min(largest, record.size() - record_overhead_bytes);
        // A small record in the leftover space would waste a tag.
        if (written != 0 && room < largest) break;
        const std::size_t size = handler_.transmit(record.subspan(record_header_bytes, room), now);
        if (size == 0) break;
        written += seal_record(*key_->crypto, handshake_.sending(), record, size);
    }
    return written;
}

}  // namespace fedling::link
