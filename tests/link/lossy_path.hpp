#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/spec/time.hpp>

namespace fedling::test {

/// What a path does to packets. Each share is a probability per packet.
struct PathFaults {
    float loss = 0;
    float corruption = 0;
    float duplication = 0;
    float reordering = 0;  ///< Such a packet, like a duplicate, comes up to `lateness` late.
    Milliseconds latency = 1;
    Milliseconds lateness = 200;
    /// Packets queue for a line of this speed; 0 for no limit.
    std::uint32_t bytes_per_second = 0;
};

/// One direction of a packet network, in simulated time. A seed replays it exactly.
class LossyPath {
public:
    using Packet = std::vector<std::byte>;

    LossyPath(const PathFaults& initial, std::uint64_t seed) : faults(initial), random_(seed) {}

    void send(Bytes bytes, Instant now) {
        sent_bytes += bytes.size();
        line_free_at_us_ = std::max(line_free_at_us_, now * 1000);
        if (faults.bytes_per_second != 0) {
            line_free_at_us_ +=
                std::ssize(bytes) * std::int64_t{1'000'000} / faults.bytes_per_second;
        }
        if (now < cut_until_ || happens(faults.loss)) return;

        const Instant arrival = (line_free_at_us_ + 999) / 1000 + faults.latency;
        Packet packet(bytes.begin(), bytes.end());
        if (happens(faults.duplication)) under_way_.emplace(late(arrival), packet);
        if (happens(faults.corruption)) corrupt(packet);
        under_way_.emplace(happens(faults.reordering) ? late(arrival) : arrival, std::move(packet));
    }

    /// The next packet that has arrived by `now`, if any.
    [[nodiscard]] std::optional<Packet> receive(Instant now) {
        if (next_arrival() > now) return std::nullopt;
        return std::move(under_way_.extract(under_way_.begin()).mapped());
    }

    [[nodiscard]] Instant next_arrival() const {
        return under_way_.empty() ? never : under_way_.begin()->first;
    }

    /// A partition: whatever is sent before `until` is lost.
    void cut_until(Instant until) { cut_until_ = until; }

    PathFaults faults;
    std::uint64_t sent_bytes = 0;

private:
    bool happens(float probability) { return random_.uniform() < probability; }

    Instant late(Instant arrival) {
        return arrival + 1 + random_.below(static_cast<std::uint32_t>(faults.lateness));
    }

    void corrupt(Packet& packet) {
        const std::uint32_t index = random_.below(static_cast<std::uint32_t>(packet.size()));
        if (happens(0.25F)) {
            packet.resize(index + 1);
        }
        packet[index] ^= static_cast<std::byte>(1 + random_.below(255));
    }

    Random random_;
    std::multimap<Instant, Packet> under_way_;
    std::int64_t line_free_at_us_ = 0;
    Instant cut_until_ = 0;
};

}  // namespace fedling::test
