#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/carver.hpp>

namespace fedling {

/// A first-in, first-out queue of numbers below a bound, each of which is in it at most once.
class IndexQueue {
public:
    IndexQueue(Carver& memory, std::uint32_t bound) noexcept
        : next_(memory.take<std::uint32_t>(bound)) {
        std::fill(next_.begin(), next_.end(), absent);
    }

    [[nodiscard]] bool empty() const noexcept { return front_ == last; }
    [[nodiscard]] std::uint32_t front() const noexcept { return front_; }

    void push(std::uint32_t index) noexcept {
        if (next_[index] != absent) return;
        (empty() ? front_ : next_[back_]) = index;
        next_[index] = last;
        back_ = index;
    }

    std::optional<std::uint32_t> pop() noexcept {
        if (empty()) return std::nullopt;
        const std::uint32_t index = front_;
        front_ = next_[index];
        next_[index] = absent;
        return index;
    }

private:
    static constexpr std::uint32_t absent = UINT32_MAX;
    static constexpr std::uint32_t last = UINT32_MAX - 1;

    std::span<std::uint32_t> next_;
    std::uint32_t front_ = last;
    std::uint32_t back_ = last;
};

}  // namespace fedling
