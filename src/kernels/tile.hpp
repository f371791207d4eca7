#pragma once

// The register tile that every product is made of, and the cutting of a product into tiles.

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

/// Sums for `Items` x `Columns` outputs. Each operand that is loaded serves a whole row or column.
template <std::size_t Items, std::size_t Columns>
struct Tile {
    Vector sums[Items][Columns];

    [[gnu::always_inline]] Tile() {
        for_each([](Vector& sum, std::size_t, std::size_t) { sum = zero(); });
    }

    /// Calls `body(sum, item, column)` for each sum.
    template <typename Body>
    [[gnu::always_inline]] void for_each(const Body& body) {
        FEDLING_UNROLL
        for (std::size_t item = 0; item < Items; ++item) {
            FEDLING_UNROLL
            for (std::size_t column = 0; column < Columns; ++column) {
                body(sums[item][column], item, column);
            }
        }
    }

    /// Adds `left(item) * right(column)` to each sum. The shorter side waits in registers.
    template <typename Left, typename Right>
    [[gnu::always_inline]] void add_products(const Left& left, const Right& right) {
        constexpr bool hold_items = Items < Columns;
        constexpr std::size_t held_count = hold_items ? Items : Columns;
        Vector held[held_count];
        FEDLING_UNROLL
        for (std::size_t index = 0; index < held_count; ++index) {
            held[index] = hold_items ? left(index) : right(index);
        }
        FEDLING_UNROLL
        for (std::size_t other = 0; other < Items * Columns / held_count; ++other) {
            Vector passing = hold_items ? right(other) : left(other);
            if constexpr (held_count > 1) passing = in_register(passing);
            FEDLING_UNROLL
            for (std::size_t index = 0; index < held_count; ++index) {
                Vector& sum = hold_items ? sums[index][other] : sums[other][index];
                sum = mul_add(held[index], passing, sum);
            }
        }
    }
};

/// Where some items are read and written. A microcontroller's stack has room for one tile's.
struct TileItems {
    static constexpr std::size_t most = lanes == 1 ? tile_broadcasts : 96;

    const float* left[most];
    float* out[most];
};

/// Calls `body(items, count)` with at most `most` of a range of a product's items at a time.
[[gnu::always_inline]] inline void for_each_chunk(const Product& product, Range range,
                                                  std::size_t most, const auto& body) {
    const Grid& grid = product.items;
    const Grid& places = product.places;
    std::size_t row = range.first == 0 ? 0 : range.first / grid.columns;
    std::size_t column = range.first - row * grid.columns;
    TileItems items;
    for (std::size_t rest = range.count; rest != 0;) {
        // The last two share what is left, so that neither is very small.
        const std::size_t count = rest < 2 * most && rest > most ? rest / 2 : std::min(rest, most);
        for (std::size_t index = 0; index < count; ++index) {
            items.left[index] = product.left + row * grid.row_step + column * grid.column_step;
            items.out[index] = product.out + row * places.row_step + column * places.column_step;
            if (++column == grid.columns) {
                column = 0;
                ++row;
            }
        }
        body(items, count);
        rest -= count;
    }
}

struct Strip {
    const float* first;
    std::size_t row_step;
    std::size_t rows;
    std::size_t width;
};

/// Copies a strip whose rows are far apart, and might evict each other from the cache.
inline void pack(Strip strip, float* to, std::size_t to_step) {
    for (const float* from = strip.first; strip.rows-- != 0;
         from += strip.row_step, to += to_step) {
        for_each_vector(strip.width, [&](std::size_t at, const auto& part) {
            store(load(from + at, part), to + at);
        });
    }
}

/// Cuts a length into the fewest pieces of at most `Most`, and evenly, because a very small tile
/// leaves the multipliers idle. A share is a run of whole pieces.
template <std::size_t Most>
class Pieces {
public:
    explicit Pieces(std::size_t length, Share share = {}) : size_(length), end_(length) {
        const std::size_t count = (length - 1) / Most + 1;
        if (count > 1) {
            size_ = length / count;
            longer_end_ = length % count * (size_ + 1);
        }
        if (share.count == 1) return;
        const auto start_of = [&](std::size_t index) {
            const std::size_t piece = count * index / share.count;
            return piece * size_ + std::min(piece, length % count);
        };
        begin_ = start_of(share.index);
        end_ = start_of(share.index + 1);
    }

    /// Calls `body(first, size)` for each piece.
    template <typename Body>
    [[gnu::always_inline]] void for_each(const Body& body) const {
        for (std::size_t first = begin_; first < end_;) {
            const std::size_t size = first < longer_end_ ? size_ + 1 : size_;
            body(first, size);
            first += size;
        }
    }

    /// Calls `body(first, end, size)` for each run of pieces of one size.
    template <typename Body>
    [[gnu::always_inline]] void for_each_run(const Body& body) const {
        for (std::size_t first = begin_; first < end_;) {
            const bool is_longer = first < longer_end_;
            const std::size_t end = is_longer ? std::min(longer_end_, end_) : end_;
            body(first, end, size_ + (is_longer ? 1 : 0));
            first = end;
        }
    }

private:
    std::size_t size_;
    std::size_t longer_end_ = 0;  ///< The pieces before it are one longer.
    std::size_t begin_ = 0;
    std::size_t end_;
};

/// `Kernel::run<items, columns>` for every size of tile, indexed by the sizes less one.
template <typename Kernel, std::size_t Items, std::size_t Columns>
inline constexpr auto tile_kernels = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{&Kernel::template run<Index / Columns + 1, Index % Columns + 1>...};
}(std::make_index_sequence<Items * Columns>{});

FEDLING_KERNELS_END
