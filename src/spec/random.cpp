#include <fedling/spec/random.hpp>

#include <bit>

#include <fedling/spec/assert.hpp>

namespace fedling {

Permutation::Permutation(std::uint32_t size, std::uint64_t seed) noexcept
    : size_(size),
      column_bits_(static_cast<std::uint32_t>(std::bit_width(size)) / 2),
      key_(static_cast<std::uint32_t>(mix_bits(seed))) {
    rows_ = size == 0 ? 0 : ((size - 1) >> column_bits_) + 1;
}

// A Feistel network over a grid that just covers the size: each round shifts the row by a hash of
// the column, then the column by a hash of the row. The few cells past the size are walked through.
std::uint32_t Permutation::operator[](std::uint32_t position) const noexcept {
    FEDLING_ASSERT(position < size_);
    const std::uint32_t rounds = column_bits_ < 5 ? 4 : 2;  // A small grid mixes slowly.
    constexpr std::uint32_t round_step = 0x9E3779B9U;
    const std::uint32_t column_mask = (1U << column_bits_) - 1;
    do {
        std::uint32_t row = position >> column_bits_;
        std::uint32_t column = position & column_mask;
        std::uint32_t key = key_;
        for (std::uint32_t round = 0; round < rounds; ++round) {
            row += ((mix_bits32(column + (key += round_step)) >> 16) * rows_) >> 16;
            if (row >= rows_) row -= rows_;
            column ^= mix_bits32(row + (key += round_step)) & column_mask;
        }
        position = row << column_bits_ | column;
    } while (position >= size_);
    return position;
}

}  // namespace fedling
