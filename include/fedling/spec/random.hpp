#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// Seeded randomness that is the same on every platform, which <random>'s distributions are not.
/// None of it is fit for keys.
namespace fedling {

/// SplitMix64's output function: each input bit affects every output bit.
constexpr std::uint64_t mix_bits(std::uint64_t bits) noexcept {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/// The seed of an independent stream, such as one for each round or each worker's name.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t stream) noexcept {
    return mix_bits(mix_bits(seed + 0x9E3779B97F4A7C15U) + stream);
}

constexpr std::uint64_t derive_seed(std::uint64_t seed, std::string_view stream) noexcept {
    for (const char letter : stream) seed = derive_seed(seed, static_cast<unsigned char>(letter));
    return derive_seed(seed, stream.size());
}

/// The SplitMix64 generator.
class Random {
public:
    explicit constexpr Random(std::uint64_t seed) noexcept : state_(mix_bits(seed)) {}

    constexpr std::uint64_t next() noexcept { return mix_bits(state_ += 0x9E3779B97F4A7C15U); }

    /// A whole number in [0, bound).
    constexpr std::uint32_t below(std::uint32_t bound) noexcept {
        const std::uint64_t bits = next();
        const std::uint64_t carry = ((bits & 0xFFFFFFFFU) * bound) >> 32;
        return static_cast<std::uint32_t>(((bits >> 32) * bound + carry) >> 32);
    }

    /// A number in [0, 1).
    constexpr float uniform() noexcept {
        return static_cast<float>(static_cast<std::uint32_t>(next() >> 40)) * 0x1p-24F;
    }

private:
    std::uint64_t state_;
};

/// A shuffle of 0..size-1 that stores no table, so a microcontroller can shuffle rows in flash.
class Permutation {
public:
    Permutation() noexcept = default;
    Permutation(std::uint32_t size, std::uint64_t seed) noexcept;

    [[nodiscard]] std::uint32_t size() const noexcept { return size_; }

    /// The element at `position`, which must be below the size.
    [[nodiscard]] std::uint32_t operator[](std::uint32_t position) const noexcept;
    /// The elements from position `first` on. Their hashes overlap, so this is the quicker.
    void fill(std::uint32_t first, std::span<std::uint32_t> elements) const noexcept;

private:
    void scramble(std::span<std::uint32_t> cells) const noexcept;

    std::uint32_t size_ = 0;
    std::uint32_t rows_ = 0;  // Positions lie in a grid of rows_ x 2^column_bits_.
    std::uint32_t column_bits_ = 0;
    std::uint32_t key_ = 0;
};

/// A 32-bit hash for inner loops, where `mix_bits` would be slow on a 32-bit processor.
constexpr std::uint32_t mix_bits32(std::uint32_t bits) noexcept {
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return bits ^ (bits >> 16);
}

}  // namespace fedling
