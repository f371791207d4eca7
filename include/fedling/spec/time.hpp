#pragma once

#include <cstdint>

namespace fedling {

/// A length of time. The core reads no clock; callers pass the time in.
using Milliseconds = std::int64_t;

/// Milliseconds since any fixed moment, from a clock that never steps back.
using Instant = std::int64_t;

/// The deadline of something that is not waiting for any.
inline constexpr Instant never = INT64_MAX;

}  // namespace fedling
