#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <fedling/runtime/key.hpp>

namespace fedling {

/// The key's name, or else `wanted`, which may be empty. Throws InputError if the two differ, or if
/// `wanted` is too long.
[[nodiscard]] std::string given_name(const std::string& wanted, const std::optional<Key>& key);

/// The same whenever a worker restarts, and different for another host or another `purpose`.
[[nodiscard]] std::string default_name(std::uint64_t purpose);

}  // namespace fedling
