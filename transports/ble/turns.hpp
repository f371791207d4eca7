#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <fedling/runtime/transport.hpp>

namespace fedling::ble {

/// How a connection to a peer ended.
enum class Outcome : std::uint8_t {
    turn_over,
    lost,         ///< It broke, or the peer hung up.
    unreachable,  ///< It was never made.
    unwanted,     ///< The peer was of no use: of another fleet, say, or silent.
};

/// Shares an adapter's connections among the peers in range. While there are enough, all stay
/// connected. Otherwise a peer that has nothing to move makes way for the one that has waited
/// longest. It does no I/O and reads no clock.
class Turns {
public:
    /// A busy peer makes way after this long. Its transfer resumes in its next turn.
    static constexpr Milliseconds longest_turn = 30'000;

    explicit Turns(std::size_t connections) : most_(connections), limit_(connections) {}

    void set_in_range(const std::set<std::string>& addresses, Instant now);
    /// A peer to connect to now. `release` must follow.
    [[nodiscard]] std::optional<std::string> next_to_call(Instant now);
    /// Call it often for each peer whose radio link is up.
    void observe(const std::string& address, Connection::Need need, std::uint64_t bytes_moved,
                 Instant now);
    /// A peer that should make way now.
    [[nodiscard]] std::optional<std::string> next_to_leave(Instant now);
    /// The peer's connection is free again. Returns false if the peer keeps failing to connect.
    bool release(const std::string& address, Outcome outcome, Instant now);

    [[nodiscard]] Milliseconds longest_wait(Instant now) const;

private:
    enum class Stage : std::uint8_t { waiting, calling, connected, leaving };

    struct Turn {
        Milliseconds waited = 0;
        Instant proven_at = never;
        Instant busy_at = 0;
        Instant counted_at = 0;
        std::uint64_t bytes_counted = 0;
        bool can_wait = false;
    };

    struct Seat {
        Stage stage = Stage::waiting;
        Instant waiting_since = 0;
        Instant not_before = 0;
        Instant missing_since = never;
        std::uint32_t failures = 0;  // In a row.
        Milliseconds rest = 0;
        Turn turn;

        [[nodiscard]] bool is_due(Instant now) const {
            return stage == Stage::waiting && missing_since == never && now >= not_before;
        }
    };

    [[nodiscard]] std::size_t count(Stage stage) const;
    void note_failure(Seat& seat, Instant now);
    static void send_to_rest(Seat& seat, Milliseconds first, Instant now);

    std::map<std::string, Seat> seats_;
    std::size_t most_;
    std::size_t limit_;  // Less than `most_` while the adapter seems to have fewer connections.
    Instant limit_expires_ = never;
};

}  // namespace fedling::ble
