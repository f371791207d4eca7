#pragma once

#include <cstdint>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// A fingerprint that tells one model or document from another at the speed of memory. It guards
/// against accidents, not against an adversary. Pass one digest as the `seed` of the next to chain.
[[nodiscard]] std::uint64_t digest(Bytes bytes, std::uint64_t seed = 0) noexcept;

}  // namespace fedling
