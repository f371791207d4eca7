#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/link/key.hpp>
#include <fedling/spec/bytes.hpp>

/// Noise_NNpsk0_25519_ChaChaPoly_SHA256.
namespace fedling::link {

inline constexpr std::size_t tag_bytes = 16;

/// One direction of an encrypted channel.
struct Cipher {
    Secret key{};
    std::uint64_t nonce = 0;
};

/// What each handshake message adds to its payload: an ephemeral key before, and a tag after.
inline constexpr std::size_t noise_overhead_bytes = sizeof(Secret) + tag_bytes;

/// The initiator calls `write` then `read`; the responder `read` then `write`. Both then `split`.
class NoiseHandshake {
public:
    void begin(const Crypto& crypto, Bytes prologue, const Secret& shared,
               const Secret& ephemeral) noexcept;

    /// `payload` lies 32 bytes into `message`, and is encrypted in place. The tag follows it.
    [[nodiscard]] bool write(MutableBytes message) noexcept;
    /// Checks `message`, and decrypts its payload in place.
    [[nodiscard]] bool read(MutableBytes message) noexcept;

    /// Gives the keys of the two directions, and forgets everything else.
    void split(Cipher& initiator, Cipher& responder) noexcept;
    void forget() noexcept;

private:
    void mix_hash(Bytes data) noexcept;
    void mix_key(Bytes material) noexcept;
    [[nodiscard]] bool mix_ephemeral(Bytes public_key) noexcept;

    const Crypto* crypto_ = nullptr;
    Secret chaining_key_{};
    Secret hash_{};
    Secret key_{};
    Secret ephemeral_{};
    Secret peer_ephemeral_{};
    bool first_message_ = true;
};

}  // namespace fedling::link
