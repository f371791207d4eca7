#include <sodium/crypto_aead_chacha20poly1305.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_scalarmult_curve25519.h>

#include <array>
#include <cstring>

#include <fedling/link/key.hpp>
#include <fedling/spec/assert.hpp>
#include <fedling/spec/limits.hpp>

#include "link/crypto.hpp"

namespace fedling {
namespace {

const unsigned char* raw(Bytes bytes) noexcept {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* raw(std::byte* bytes) noexcept {
    return reinterpret_cast<unsigned char*>(bytes);
}

void hash(Bytes first, Bytes second, Secret& result) noexcept {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, raw(first), first.size());
    crypto_hash_sha256_update(&state, raw(second), second.size());
    crypto_hash_sha256_final(&state, raw(result.data()));
}

void hmac(const Secret& key, Bytes first, Bytes second, Secret& result) noexcept {
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, raw(key), key.size());
    crypto_auth_hmacsha256_update(&state, raw(first), first.size());
    crypto_auth_hmacsha256_update(&state, raw(second), second.size());
    crypto_auth_hmacsha256_final(&state, raw(result.data()));
}

bool agree(const Secret& own, const Secret& peer, Secret& result) noexcept {
    return crypto_scalarmult_curve25519(raw(result.data()), raw(own), raw(peer)) == 0;
}

/// libsodium's own function for this is faster, but its table would be a quarter of a firmware.
void public_key(const Secret& own, Secret& result) noexcept {
    static constexpr Secret base_point{std::byte{9}};
    agree(own, base_point, result);
}

std::array<std::byte, 12> next_nonce(link::Cipher& cipher) noexcept {
    std::array<std::byte, 12> nonce{};
    std::memcpy(&nonce[4], &cipher.nonce, sizeof cipher.nonce);
    ++cipher.nonce;
    return nonce;
}

void seal(link::Cipher& cipher, Bytes associated, MutableBytes sealed) noexcept {
    crypto_aead_chacha20poly1305_ietf_encrypt(
        raw(sealed.data()), nullptr, raw(sealed), sealed.size() - link::tag_bytes, raw(associated),
        associated.size(), nullptr, raw(next_nonce(cipher)), raw(cipher.key));
}

bool open(link::Cipher& cipher, Bytes associated, Bytes sealed, std::byte* plain) noexcept {
    return crypto_aead_chacha20poly1305_ietf_decrypt(
               raw(plain), nullptr, nullptr, raw(sealed), sealed.size(), raw(associated),
               associated.size(), raw(next_nonce(cipher)), raw(cipher.key)) == 0;
}

constexpr Crypto sodium{hash, hmac, public_key, agree, seal, open};

}  // namespace

LinkKey LinkKey::of_worker(const Secret& secret, std::string_view name) noexcept {
    FEDLING_ASSERT(!name.empty() && name.size() <= limits::worker_name_bytes);
    return {.crypto = &sodium, .secret = &secret, .name = name};
}

LinkKey LinkKey::of_fleet(const Secret& secret,
                          std::span<const std::string_view> revoked) noexcept {
    return {.crypto = &sodium, .secret = &secret, .revoked = revoked};
}

}  // namespace fedling
