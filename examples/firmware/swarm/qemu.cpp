// QEMU's microbit has no radio, LEDs or buttons, so all three go over its UART to a hub on the
// host: `fedling swarm --hub PORT`.

#include <fedling/swarm/line.hpp>

#include "port.hpp"

namespace port {
namespace {

using namespace fedling;
using namespace fedling::swarm;
using Kind = LineMessage::Kind;

/// A hub that has just started learns of the board within this long.
constexpr Milliseconds face_gap = 1000;

LineReader reader;

void send(const LineMessage& message) {
    static_cast<void>(send_to_pc(Frame(message).rest()));
}

void restart() {
    REGISTER(0xE000ED0C) = 0x05FA0004;  // AIRCR: its key, and SYSRESETREQ.
    while (true) wait_for_interrupt();
}

}  // namespace

void start() {
    board_start();
}

Input poll(Instant /*now*/) {
    for (std::uint8_t byte = 0; board_receive(nullptr, &byte, 1) == 1;) {
        Bytes input = std::as_bytes(std::span(&byte, 1));
        const std::optional<LineMessage> message = reader.read(input);
        if (!message) continue;
        if (message->kind == Kind::radio) return {.packet = message->packet};
        if (message->kind == Kind::contacts) return {.contacts = message->contacts};
        if (message->kind == Kind::restart) restart();
    }
    board_sleep(1);
    return {};
}

void broadcast(const Packet& packet) {
    send({.kind = Kind::radio, .packet = packet});
}

void show(const Node& node, Instant now) {
    static LineMessage shown;
    static Instant repeat_at = 0;
    const LineMessage face{.kind = Kind::face,
                           .screen = node.screen(now),
                           .group = node.settings().group,
                           .role = node.settings().role};
    if (face == shown && now < repeat_at) return;
    send(face);
    shown = face;
    repeat_at = now + face_gap;
}

/// Frames of every kind share this line, so each goes out whole.
std::size_t send_to_pc(Bytes bytes) {
    const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    for (std::size_t sent = 0; sent < bytes.size();) {
        sent += board_send(nullptr, data + sent, bytes.size() - sent);
    }
    return bytes.size();
}

}  // namespace port
