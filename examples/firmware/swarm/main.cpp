// The program of every device in a classroom swarm, whatever its role and lesson.

#include <array>
#include <cstdint>

#include <fedling/swarm/line.hpp>
#include <fedling/swarm/node.hpp>

#include "port.hpp"

namespace {

using namespace fedling;
using namespace fedling::swarm;

static_assert(sizeof(SettingsBlock) == FEDLING_STORAGE_BLOCK_BYTES);

Instant clock_time() {
    return static_cast<Instant>(board_nanoseconds() / 1'000'000);
}

std::uint64_t random_seed() {
    std::array<std::uint8_t, sizeof(std::uint64_t)> bytes{};
    board_entropy(nullptr, bytes.data(), bytes.size());
    return std::bit_cast<std::uint64_t>(bytes);
}

SavedSettings load_settings() {
    SavedSettings newest;
    for (const std::uint8_t* slot : board_storage()->slots) {
        const auto saved = decode_settings(std::as_bytes(std::span(slot, sizeof(SettingsBlock))));
        if (saved && saved->saves > newest.saves) newest = *saved;
    }
    return newest;
}

void save(const SavedSettings& saved) {
    const fedling_storage& flash = *board_storage();
    const std::uint8_t* const slot = flash.slots[saved.saves % 2];
    const SettingsBlock block = encode(saved);
    flash.erase(flash.context, slot, block.size());
    flash.write(flash.context, slot, reinterpret_cast<const std::uint8_t*>(block.data()));
}

Forwarder forwarder;

}  // namespace

int main() {
    port::start();
    SavedSettings saved = load_settings();
    static Node node(saved.settings, random_seed(), clock_time());

    while (true) {
        const Instant now = clock_time();
        const port::Input input = port::poll(now);
        if (input.contacts) node.sense(*input.contacts, now);
        if (input.packet) node.receive(*input.packet, now);
        if (const auto packet = node.transmit(now)) port::broadcast(*packet);

        if (node.settings().role == Role::monitor) {
            if (input.packet) forwarder.hear(*input.packet);
            Frame& frame = forwarder.frame();
            frame.consume(port::send_to_pc(frame.rest()));
        }
        if (node.settings() != saved.settings) {
            saved = {node.settings(), saved.saves + 1};
            save(saved);
        }
        port::show(node, now);
    }
}
