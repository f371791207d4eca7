#pragma once

#include <fedling/federation/messages.hpp>

namespace fedling {

/// Parses `payload` as whichever of `Messages` has `type`, and returns what `handler` makes of it.
/// Returns false if none has, or if the payload is too short.
template <typename... Messages>
bool dispatch(MessageType type, Bytes payload, auto handler) noexcept {
    const auto deliver = [&](const auto& parsed) { return parsed && handler(*parsed); };
    return ((type == Messages::type && deliver(message::parse<Messages>(payload))) || ...);
}

}  // namespace fedling
