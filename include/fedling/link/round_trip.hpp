#pragma once

#include <algorithm>
#include <cstdint>

#include <fedling/spec/time.hpp>

namespace fedling::link {

/// Estimates a link's round-trip time, and from it a timeout, in the manner of TCP.
class RoundTrip {
public:
    void add_sample(Milliseconds elapsed) noexcept {
        const auto sample = static_cast<std::int32_t>(std::min<Milliseconds>(elapsed, longest));
        if (least_ == unmeasured) {
            mean_x8_ = 8 * sample;
            deviation_x4_ = 2 * sample;
        } else {
            const std::int32_t error = sample - mean_x8_ / 8;
            mean_x8_ += error;
            deviation_x4_ += std::max(error, -error) - deviation_x4_ / 4;
        }
        least_ = std::min(least_, sample);
    }

    /// Whether a packet that took this long spent most of it waiting behind others.
    [[nodiscard]] bool shows_queue(Milliseconds elapsed) const noexcept {
        return elapsed > 2 * Milliseconds{least_} + slack;
    }

    /// Doubles with each timeout in a row, but not far: losses on these links are mostly noise,
    /// and a peer that comes back should be noticed soon.
    [[nodiscard]] Milliseconds timeout(unsigned timeouts_in_a_row) const noexcept {
        const std::int32_t first =
            least_ == unmeasured ? initial : mean_x8_ / 8 + std::max(deviation_x4_, slack);
        return std::min(first << std::min(timeouts_in_a_row, 6U), std::max(2 * first, ceiling));
    }

private:
    static constexpr std::int32_t unmeasured = INT32_MAX;
    static constexpr std::int32_t initial = 500;
    static constexpr std::int32_t slack = 30;  // Covers a delayed acknowledgement.
    static constexpr std::int32_t ceiling = 2000;
    static constexpr std::int32_t longest = 10'000;

    std::int32_t mean_x8_ = 0;
    std::int32_t deviation_x4_ = 0;
    std::int32_t least_ = unmeasured;
};

}  // namespace fedling::link
