#include <fedling/spec/random.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

#include <fedling/spec/assert.hpp>

namespace fedling {

Permutation::Permutation(std::uint32_t size, std::uint64_t seed) noexcept
    : size_(size),
      column_bits_(static_cast<std::uint32_t>(std::bit_width(size)) / 2),
      key_(static_cast<std::uint32_t>(mix_bits(seed))) {
    rows_ = size == 0 ? 0 : ((size - 1) >> column_bits_) + 1;
}

// A Feistel network over a grid that just covers the size: each round shifts the row by a hash of
// the column, then the column by a hash of the row.
[[gnu::always_inline]] inline void Permutation::scramble(
    std::span<std::uint32_t> cells) const noexcept {
    const Permutation grid = *this;                         // A copy cannot alias the stores.
    const std::uint32_t rounds = column_bits_ < 5 ? 4 : 2;  // A small grid mixes slowly.
    constexpr std::uint32_t key_step = 0x9E3779B9U;
    const std::uint32_t column_mask = (1U << column_bits_) - 1;
    for (std::uint32_t round = 0, key = key_; round < rounds; ++round, key += 2 * key_step) {
        for (std::uint32_t& cell : cells) {
            const std::uint32_t column = cell & column_mask;
            std::uint32_t row = (cell >> grid.column_bits_) +
                                (((mix_bits32(column + key + key_step) >> 16) * grid.rows_) >> 16);
            row = std::min(row, row - grid.rows_);
            cell = row << grid.column_bits_ |
                   (column ^ (mix_bits32(row + key + 2 * key_step) & column_mask));
        }
    }
}

void Permutation::fill(std::uint32_t first, std::span<std::uint32_t> elements) const noexcept {
    FEDLING_ASSERT(first < size_ && elements.size() <= size_ - first);
    std::iota(elements.begin(), elements.end(), first);
    scramble(elements);
    // The few cells past the size are walked through.
    for (std::uint32_t& element : elements) {
        while (element >= size_) scramble({&element, 1});
    }
}

std::uint32_t Permutation::operator[](std::uint32_t position) const noexcept {
    std::uint32_t element = 0;
    fill(position, {&element, 1});
    return element;
}

}  // namespace fedling
