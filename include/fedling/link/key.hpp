#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include <fedling/spec/bytes.hpp>

namespace fedling {

using Secret = std::array<std::byte, 32>;

/// Zeroes memory in a way that the optimiser may not remove.
inline void wipe(MutableBytes bytes) noexcept {
    for (volatile std::byte& byte : bytes) byte = std::byte{0};
}

/// A source of unpredictable bytes, such as a hardware generator.
class Entropy {
public:
    /// Returns false if it could not fill `output`.
    [[nodiscard]] virtual bool fill(MutableBytes output) noexcept = 0;

protected:
    ~Entropy() = default;
};

struct Crypto;

/// A view of one end's key. What it refers to must outlive every session that uses it.
///
/// Only these functions refer to libsodium, so firmware that calls none links without it.
struct LinkKey {
    [[nodiscard]] static LinkKey of_worker(const Secret& secret, std::string_view name) noexcept;
    [[nodiscard]] static LinkKey of_fleet(const Secret& secret,
                                          std::span<const std::string_view> revoked = {}) noexcept;

    const Crypto* crypto = nullptr;
    const Secret* secret = nullptr;
    std::string_view name;
    std::span<const std::string_view> revoked;
};

/// Derives the secret of the worker called `name` from a fleet's key.
void derive_worker_secret(const LinkKey& fleet, std::string_view name, Secret& secret) noexcept;

}  // namespace fedling
