#include "turns.hpp"

#include <algorithm>
#include <utility>

namespace fedling::ble {
namespace {

/// A peer is idle once it has moved no more than heartbeats for this long.
constexpr Milliseconds idle_time = 1000;
constexpr std::uint64_t idle_bytes = 200;

/// A peer that is heard again within this time keeps its place in the line.
constexpr Milliseconds grace = 10'000;
constexpr Milliseconds retry_pause = 250;
constexpr Milliseconds first_rest_if_unreachable = 2000;
constexpr Milliseconds first_rest_if_unwanted = 10'000;
constexpr Milliseconds longest_rest = 120'000;
/// How long a guess at the adapter's limit is trusted, and a peer out of range is remembered.
constexpr Milliseconds memory = 300'000;

}  // namespace

void Turns::set_in_range(const std::set<std::string>& addresses, Instant now) {
    for (const std::string& address : addresses) {
        Seat& seat = seats_.try_emplace(address, Seat{.waiting_since = now}).first->second;
        if (std::exchange(seat.missing_since, never) < now - grace) seat.waiting_since = now;
    }
    for (auto& [address, seat] : seats_) {
        if (!addresses.contains(address)) seat.missing_since = std::min(seat.missing_since, now);
    }
    std::erase_if(seats_, [&](const auto& entry) {
        return entry.second.stage == Stage::waiting && entry.second.missing_since < now - memory;
    });
}

std::size_t Turns::count(Stage stage) const {
    return static_cast<std::size_t>(
        std::count_if(seats_.begin(), seats_.end(),
                      [&](const auto& entry) { return entry.second.stage == stage; }));
}

std::optional<std::string> Turns::next_to_call(Instant now) {
    if (now >= limit_expires_) limit_ = most_;
    if (seats_.size() - count(Stage::waiting) >= limit_) return std::nullopt;
    std::optional<std::string> first;
    for (const auto& [address, seat] : seats_) {
        if (seat.is_due(now) && (!first || seat.waiting_since < seats_.at(*first).waiting_since)) {
            first = address;
        }
    }
    if (first) seats_.at(*first).stage = Stage::calling;
    return first;
}

void Turns::observe(const std::string& address, Connection::Need need, std::uint64_t bytes_moved,
                    Instant now) {
    Seat& seat = seats_.at(address);
    Turn& turn = seat.turn;
    if (seat.stage == Stage::calling) {
        seat.stage = Stage::connected;
        seat.failures = 0;
        turn = {};
    }
    if (need != Connection::Need::unproven && turn.proven_at == never) {
        turn.proven_at = now;
        turn.waited = now - seat.waiting_since;
        seat.rest = 0;
    }
    const bool could_wait = std::exchange(turn.can_wait, need == Connection::Need::can_wait);
    const bool is_busy = !could_wait || bytes_moved - turn.bytes_counted > idle_bytes;
    if (is_busy) turn.busy_at = now;
    if (is_busy || now - turn.counted_at >= idle_time) {
        turn.counted_at = now;
        turn.bytes_counted = bytes_moved;
    }
}

std::optional<std::string> Turns::next_to_leave(Instant now) {
    std::size_t due = 0;
    std::optional<std::string> first;
    for (const auto& [address, seat] : seats_) {
        if (seat.is_due(now)) ++due;
        const Turn& turn = seat.turn;
        const bool is_over = (turn.can_wait && now - turn.busy_at >= idle_time) ||
                             turn.proven_at <= now - longest_turn;
        if (seat.stage == Stage::connected && is_over &&
            (!first || turn.proven_at < seats_.at(*first).turn.proven_at)) {
            first = address;
        }
    }
    if (!first || count(Stage::calling) + count(Stage::connected) + due <= limit_ || due == 0) {
        return std::nullopt;
    }
    seats_.at(*first).stage = Stage::leaving;
    seats_.at(*first).waiting_since = now;
    return first;
}

bool Turns::release(const std::string& address, Outcome outcome, Instant now) {
    Seat& seat = seats_.at(address);
    const Stage stage = std::exchange(seat.stage, Stage::waiting);
    seat.not_before = now + retry_pause;
    if (stage == Stage::connected) seat.waiting_since = now;
    if (outcome == Outcome::unwanted) {
        send_to_rest(seat, first_rest_if_unwanted, now);
    } else if (stage == Stage::calling) {
        note_failure(seat, now);
    } else if (outcome == Outcome::unreachable) {
        send_to_rest(seat, first_rest_if_unreachable, now);
    }
    return outcome != Outcome::unreachable || seat.rest <= first_rest_if_unreachable;
}

/// BlueZ tells neither how many connections an adapter has, nor that they have run out. One
/// failure may be chance. A second suggests that the adapter is full, so room is made. A third
/// shows that the peer was at fault after all.
void Turns::note_failure(Seat& seat, Instant now) {
    const std::size_t links = count(Stage::connected) + count(Stage::leaving);
    ++seat.failures;
    if (seat.failures == 2 && links > 0) {
        limit_ = std::min(limit_, links);
        limit_expires_ = now + memory;
    } else if (seat.failures == 3) {
        limit_ = most_;
        seat.failures = 0;
        send_to_rest(seat, first_rest_if_unreachable, now);
    }
}

void Turns::send_to_rest(Seat& seat, Milliseconds first, Instant now) {
    seat.rest = std::clamp(2 * seat.rest, first, longest_rest);
    seat.not_before = seat.waiting_since = now + seat.rest;
}

Milliseconds Turns::longest_wait(Instant now) const {
    Milliseconds longest = 0;
    for (const auto& [address, seat] : seats_) {
        const bool is_served = seat.stage == Stage::connected && seat.turn.proven_at != never;
        if (is_served) {
            // The leader has yet to hear who this is, for a moment at least.
            if (now - seat.turn.proven_at < grace) longest = std::max(longest, seat.turn.waited);
        } else if (seat.missing_since >= now - grace) {
            longest = std::max(longest, now - seat.waiting_since);
        }
    }
    return longest;
}

}  // namespace fedling::ble
