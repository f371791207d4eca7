#pragma once

#include <cstddef>

#include <fedling/link/key.hpp>
#include <fedling/link/noise.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// The primitives, reached through a key so that a program with no key does not link them.
struct Crypto {
    /// SHA-256 and HMAC-SHA-256 of two parts joined. The result may overwrite an input.
    void (*hash)(Bytes first, Bytes second, Secret& result) noexcept;
    void (*hmac)(const Secret& key, Bytes first, Bytes second, Secret& result) noexcept;

    /// X25519. `agree` fails for a point of low order.
    void (*public_key)(const Secret& own, Secret& result) noexcept;
    bool (*agree)(const Secret& own, const Secret& peer, Secret& result) noexcept;

    /// ChaCha20-Poly1305. `sealed` ends with the tag. Each uses up one nonce. `seal` works in
    /// place; `open` does if `plain` is where `sealed` starts.
    void (*seal)(link::Cipher& cipher, Bytes associated, MutableBytes sealed) noexcept;
    bool (*open)(link::Cipher& cipher, Bytes associated, Bytes sealed, std::byte* plain) noexcept;
};

}  // namespace fedling
