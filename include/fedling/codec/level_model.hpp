#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include <fedling/codec/range_coder.hpp>

namespace fedling::codec {

/// Codes the low `count` bits of `value`, the highest first, at one bit each.
std::uint32_t code_plainly(auto& coder, std::uint32_t value, int count) noexcept {
    std::uint32_t coded = 0;
    while (count-- > 0) coded = coded << 1 | (coder.code({}, ((value >> count) & 1) != 0) ? 1 : 0);
    return coded;
}

/// Predicts each level of a `compact` delta from those before it. A layer's gradient is a sum of
/// outer products, so some rows and columns are busier than others, and each row tends to repeat
/// the signs of the rows above, or to mirror them.
class LevelModel {
public:
    static constexpr int level_bits = 15;
    static constexpr int largest_level = (1 << level_bits) - 1;

    /// The odds are kept from one tensor to the next.
    void begin_tensor(std::uint32_t columns) noexcept {
        width_ = columns;
        column_ = 0;
        busy_.fill(full / 8);
        leaning_.fill(0);
        row_ = {};
    }

    /// Encodes `level`, or ignores it and decodes one. Returns the level.
    int code(auto& coder, int level) noexcept {
        std::uint16_t& busy = busy_[column_ % busy_.size()];
        const int forecast = half_octaves(busy + 32U) + half_octaves(row_.found + full) -
                             half_octaves(row_.expected + full);
        const int context = std::clamp(forecast - 8, 0, contexts - 1);
        if (learn(coder, nonzero_[context], level != 0)) {
            const int sign = code_sign(coder, level < 0);
            level = sign * code_size(coder, std::abs(level), context / 2);
        } else {
            level = 0;
        }
        const std::uint32_t found = std::min(std::abs(level), 8) * full;
        row_.found += found;
        row_.expected += busy;
        busy = static_cast<std::uint16_t>((15U * busy + found) / 16);
        if (++column_ == width_) column_ = 0;
        if (column_ % busy_.size() == 0)
            row_ = {row_.found / 8, row_.expected / 8, row_.accord / 4};
        return level;
    }

private:
    static constexpr std::uint32_t full = 4096;  // A level of 1, in the running means.
    static constexpr int contexts = 24;
    static constexpr std::size_t tracked_columns = 256;

    struct Row {
        std::uint32_t found = 0;     // The sum of its levels' sizes so far,
        std::uint32_t expected = 0;  // and what their columns foretold.
        int accord = 0;              // Negative if its signs go against their columns' leanings.
    };

    /// Twice the binary logarithm, roughly, of a number above 1.
    static int half_octaves(std::uint32_t number) noexcept {
        const int octave = 31 - std::countl_zero(number);
        return 2 * octave + static_cast<int>((number >> (octave - 1)) & 1);
    }

    static bool learn(auto& coder, Odds& odds, bool bit) noexcept {
        bit = coder.code(odds, bit);
        odds.learn(bit);
        return bit;
    }

    int code_sign(auto& coder, bool negative) noexcept {
        std::int8_t& leaning = leaning_[column_ % leaning_.size()];
        const bool mirrored = row_.accord < 0;
        const bool guess = mirrored != (leaning < 0);
        const int trust =
            std::min(std::abs(leaning) / 24, 2) * 3 + std::min(std::abs(row_.accord) / 64, 2);
        const int sign = learn(coder, surprise_[trust], negative != guess) != guess ? -1 : 1;
        row_.accord += sign * leaning - row_.accord / 8;
        leaning = static_cast<std::int8_t>((2 * leaning + (mirrored ? -96 : 96) * sign) / 3);
        return sign;
    }

    /// Elias's gamma code, with learnt odds for its length.
    int code_size(auto& coder, unsigned size, int context) noexcept {
        int extra = 0;
        while (extra < level_bits - 1 &&
               learn(coder, longer_[context][std::min(extra, 3)], size >> (extra + 1) != 0)) {
            ++extra;
        }
        return static_cast<int>(1U << extra | code_plainly(coder, size, extra));
    }

    std::array<Odds, contexts> nonzero_{};
    std::array<Odds, 9> surprise_{};
    std::array<std::array<Odds, 4>, contexts / 2> longer_{};
    std::array<std::uint16_t, tracked_columns> busy_{};
    std::array<std::int8_t, tracked_columns> leaning_{};
    Row row_;
    std::uint32_t width_ = 1;
    std::uint32_t column_ = 0;
};

}  // namespace fedling::codec
