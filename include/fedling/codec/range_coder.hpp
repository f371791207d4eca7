#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

/// Binary arithmetic coding in whole numbers, with no carry. The encoder and the decoder have the
/// same `code` function, so one piece of code describes a format for both.
namespace fedling::codec {

/// The chance of a 1, learnt from the bits so far: quickly at first, and then more steadily.
struct Odds {
    std::uint16_t of_one = 0x8000;  ///< In 65,536ths.
    std::uint8_t seen = 0;

    void learn(bool bit) noexcept {
        const auto shift = std::bit_width(seen + 1U);
        of_one = static_cast<std::uint16_t>(bit ? of_one + ((0xFFFF - of_one) >> shift)
                                                : of_one - (of_one >> shift));
        if (seen < 63) ++seen;
    }
};

/// The numbers that the bytes yet to come may stand for.
struct Interval {
    /// One bit can settle all of these, and they end a stream.
    static constexpr int bytes = 4;

    std::uint32_t low = 0;
    std::uint32_t high = UINT32_MAX;

    /// The last number that means 1.
    [[nodiscard]] std::uint32_t middle(Odds odds) const noexcept {
        return low + static_cast<std::uint32_t>((std::uint64_t{high - low} * odds.of_one) >> 16);
    }
    void narrow(bool bit, std::uint32_t middle) noexcept {
        high = bit ? middle : high;
        low = bit ? low : middle + 1;
    }
    [[nodiscard]] bool top_is_settled() const noexcept { return (low ^ high) >> 24 == 0; }
    std::byte shift() noexcept {
        const auto top = static_cast<std::byte>(low >> 24);
        low <<= 8;
        high = high << 8 | 0xFF;
        return top;
    }
};

struct RangeEncoder {
    Interval interval;
    std::byte* output = nullptr;  ///< The caller sees to it that there is room.

    bool code(Odds odds, bool bit) noexcept {
        interval.narrow(bit, interval.middle(odds));
        while (interval.top_is_settled()) *output++ = interval.shift();
        return bit;
    }
    void finish() noexcept {
        for (int count = 0; count < Interval::bytes; ++count) *output++ = interval.shift();
    }
};

/// Reads exactly the bytes that the encoder wrote, so another stream can follow.
struct RangeDecoder {
    Interval interval;
    std::uint32_t number = 0;
    const std::byte* input = nullptr;
    const std::byte* end = nullptr;
    bool ran_dry = false;

    std::uint8_t next_byte() noexcept {
        if (input != end) return std::to_integer<std::uint8_t>(*input++);
        ran_dry = true;
        return 0;
    }
    void begin() noexcept {
        interval = {};
        for (int count = 0; count < Interval::bytes; ++count) number = number << 8 | next_byte();
    }
    bool code(Odds odds, bool /*unknown*/) noexcept {
        const std::uint32_t middle = interval.middle(odds);
        const bool bit = number <= middle;
        interval.narrow(bit, middle);
        for (; interval.top_is_settled(); interval.shift()) number = number << 8 | next_byte();
        return bit;
    }
};

}  // namespace fedling::codec
