#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <fedling/federation/carver.hpp>
#include <fedling/federation/name.hpp>
#include <fedling/federation/strategy.hpp>
#include <fedling/spec/time.hpp>

namespace fedling {

/// A leader's number for one of its open connections. Numbers are reused.
using ConnectionId = std::uint32_t;

/// What a leader knows about a worker, whether or not it is connected.
struct Member {
    enum class Status : std::uint8_t {
        applying,  ///< It has never been admitted, and is forgotten if it leaves.
        active,    ///< Rounds count on it, even across a short absence.
        lapsed,    ///< It left, or was away too long. Rounds go without it until it returns.
    };

    Name name;
    Status status = Status::applying;
    bool is_set_aside = false;  ///< It waits for its turn, so its leaving and return are no news.
    std::uint32_t rows = 0;
    std::optional<ConnectionId> connection;
    Milliseconds absent_for = 0;
    std::uint32_t lapsed_in = 0;   ///< The round in which it last did.
    std::uint32_t counted_in = 0;  ///< The last finished round that used its update.
};

/// The workers, by number and in name order.
class Roster {
public:
    Roster(Carver& memory, std::uint32_t capacity) noexcept
        : members_(memory.take<Member>(capacity)), order_(memory.take<WorkerId>(capacity)) {}

    /// The member of that name, who is added if need be; nothing if the roster is full.
    [[nodiscard]] std::optional<WorkerId> enter(std::string_view name) noexcept;
    [[nodiscard]] std::optional<WorkerId> find(std::string_view name) const noexcept;
    void remove(WorkerId worker) noexcept;

    [[nodiscard]] Member& operator[](WorkerId worker) noexcept { return members_[worker]; }
    [[nodiscard]] const Member& operator[](WorkerId worker) const noexcept {
        return members_[worker];
    }
    [[nodiscard]] std::span<const WorkerId> by_name() const noexcept { return order_.first(size_); }
    [[nodiscard]] std::size_t capacity() const noexcept { return members_.size(); }

private:
    [[nodiscard]] std::size_t place_of(std::string_view name) const noexcept;

    std::span<Member> members_;
    std::span<WorkerId> order_;  // The members by name, then the numbers that are free again.
    std::uint32_t size_ = 0;
    std::uint32_t numbers_used_ = 0;
};

}  // namespace fedling
