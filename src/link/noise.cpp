#include <fedling/link/noise.hpp>

#include <algorithm>
#include <initializer_list>

#include "link/crypto.hpp"

namespace fedling::link {
namespace {

constexpr std::string_view protocol_name = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";

/// Noise's HKDF. An output may be the chaining key.
void derive(const Crypto& crypto, const Secret& chaining_key, Bytes material,
            std::initializer_list<Secret*> outputs) noexcept {
    Secret key;
    crypto.hmac(chaining_key, material, {}, key);
    Bytes previous;
    std::uint8_t index = 0;
    for (Secret* output : outputs) {
        const std::byte counter{++index};
        crypto.hmac(key, previous, {&counter, 1}, *output);
        previous = *output;
    }
    wipe(key);
}

}  // namespace

void NoiseHandshake::begin(const Crypto& crypto, Bytes prologue, const Secret& shared,
                           const Secret& ephemeral) noexcept {
    crypto_ = &crypto;
    ephemeral_ = ephemeral;
    first_message_ = true;
    crypto.hash(bytes_of(protocol_name), {}, hash_);
    chaining_key_ = hash_;
    mix_hash(prologue);

    Secret to_hash;
    derive(crypto, chaining_key_, shared, {&chaining_key_, &to_hash, &key_});
    mix_hash(to_hash);
    wipe(to_hash);
}

bool NoiseHandshake::write(MutableBytes message) noexcept {
    Secret public_key;
    crypto_->public_key(ephemeral_, public_key);
    std::copy(public_key.begin(), public_key.end(), message.begin());
    if (!mix_ephemeral(public_key)) return false;

    const MutableBytes sealed = message.subspan(public_key.size());
    Cipher cipher{key_};
    crypto_->seal(cipher, hash_, sealed);
    wipe(cipher.key);
    mix_hash(sealed);
    return true;
}

bool NoiseHandshake::read(MutableBytes message) noexcept {
    std::copy_n(message.begin(), peer_ephemeral_.size(), peer_ephemeral_.begin());
    if (!mix_ephemeral(peer_ephemeral_)) return false;

    const MutableBytes sealed = message.subspan(peer_ephemeral_.size());
    const Secret associated = hash_;
    mix_hash(sealed);
    Cipher cipher{key_};
    const bool genuine = crypto_->open(cipher, associated, sealed, sealed.data());
    wipe(cipher.key);
    return genuine;
}

void NoiseHandshake::split(Cipher& initiator, Cipher& responder) noexcept {
    initiator.nonce = responder.nonce = 0;
    derive(*crypto_, chaining_key_, {}, {&initiator.key, &responder.key});
    forget();
}

void NoiseHandshake::forget() noexcept {
    for (Secret* secret : {&chaining_key_, &key_, &ephemeral_}) wipe(*secret);
}

void NoiseHandshake::mix_hash(Bytes data) noexcept {
    crypto_->hash(hash_, data, hash_);
}

void NoiseHandshake::mix_key(Bytes material) noexcept {
    derive(*crypto_, chaining_key_, material, {&chaining_key_, &key_});
}

/// The pattern's token "e", and in the second message "ee" after it.
bool NoiseHandshake::mix_ephemeral(Bytes public_key) noexcept {
    mix_hash(public_key);
    mix_key(public_key);
    if (first_message_) {
        first_message_ = false;
        return true;
    }
    Secret agreed;
    if (!crypto_->agree(ephemeral_, peer_ephemeral_, agreed)) return false;
    mix_key(agreed);
    wipe(agreed);
    return true;
}

}  // namespace fedling::link
