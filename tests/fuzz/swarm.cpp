// Packets and contacts, as a monitor's line brings them, into a device of each role and a monitor.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fedling/lab/swarm_monitor.hpp>
#include <fedling/spec/assert.hpp>
#include <fedling/swarm/line.hpp>

#include "swarm/seal.hpp"

namespace fedling::swarm {
namespace {

void take(Bytes input) {
    std::vector<Node> nodes;
    nodes.reserve(neuron_roles.size());
    for (const Role role : neuron_roles)
        nodes.emplace_back(Settings{.role = role}, nodes.size(), 0);
    Monitor monitor;
    Forwarder forwarder;
    LineReader reader;
    Instant now = 0;

    static_cast<void>(decode_settings(input));
    while (std::optional<LineMessage> message = reader.read(input)) {
        now += 200;
        seal(message->packet);  // No fuzzer would get past the check.
        monitor.hear(message->packet, now);
        forwarder.hear(message->packet);
        for (Node& node : nodes) {
            node.sense(message->contacts, now);
            node.receive(message->packet, now);
            static_cast<void>(node.transmit(now));
            FEDLING_ASSERT(node.screen(now) >> 25 == 0 && node.settings().is_valid());
        }
    }
    static_cast<void>(monitor.describe(now));
}

}  // namespace
}  // namespace fedling::swarm

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    fedling::swarm::take(std::as_bytes(std::span(data, size)));
    return 0;
}
