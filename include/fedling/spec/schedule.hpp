#pragma once

#include <cstdint>

namespace fedling {

enum class ScheduleType : std::uint8_t { constant, exponential, linear, cosine };

/// How the learning rate changes over the steps of a run: its epochs, or a federation's rounds.
struct Schedule {
    ScheduleType type = ScheduleType::constant;
    float factor = 0.95F;  ///< Exponential: multiplies the rate after each `every` steps.
    std::uint32_t every = 1;
    float floor = 0;           ///< The share of the rate that any decay tends to.
    std::uint32_t warmup = 0;  ///< Steps over which the rate first rises, before any decay.

    /// The share of the learning rate to use in `step`, from 1 to `steps`. Above 0, at most 1, and
    /// made without the C library, whose results differ between platforms.
    [[nodiscard]] float share_at(std::uint32_t step, std::uint32_t steps) const noexcept;

    bool operator==(const Schedule&) const = default;
};

}  // namespace fedling
