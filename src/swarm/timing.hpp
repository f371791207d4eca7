#pragma once

#include <fedling/spec/time.hpp>

namespace fedling::swarm {

/// Teammates that react to one packet spread their answers over this long.
inline constexpr Milliseconds news_delay = 8;
inline constexpr Milliseconds first_repeat_gap = 25;
inline constexpr Milliseconds last_repeat_gap = 400;
/// A device that joins a group listens first, to learn of a clash before it confuses anyone.
inline constexpr Milliseconds listening_time = 500;

/// From one example to the next, at the least.
inline constexpr Milliseconds quick_pace = 100;
inline constexpr Milliseconds slow_pace = 2000;

/// How long one picture stays on the LEDs.
inline constexpr Milliseconds glance = 700;

}  // namespace fedling::swarm
