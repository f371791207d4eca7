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
            const Vector passing = hold_items ? right(other) : left(other);
            FEDLING_UNROLL
            for (std::size_t index = 0; index < held_count; ++index) {
                Vector& sum = hold_items ? sums[index][other] : sums[other][index];
                sum = mul_add(held[index], passing, sum);
            }
        }
    }
};

/// Where the items of one tile are read and written.
struct TileItems {
    const float* left[tile_broadcasts];
    float* out[tile_broadcasts];
};

/// Hands out a product's items in order, without a division for each.
class ItemCursor {
public:
    ItemCursor(const Product& product, std::size_t first) : product_(product) {
        if (first == 0) return;
        row_ = first / product.items.columns;
        column_ = first % product.items.columns;
    }

    [[gnu::always_inline]] void take(std::size_t count, TileItems& taken) {
        const Grid& items = product_.items;
        const Grid& places = product_.places;
        for (std::size_t index = 0; index < count; ++index) {
            taken.left[index] = product_.left + row_ * items.row_step + column_ * items.column_step;
            taken.out[index] = product_.out + row_ * places.row_step + column_ * places.column_step;
            if (++column_ == items.columns) {
                column_ = 0;
                ++row_;
            }
        }
    }

private:
    const Product& product_;
    std::size_t row_ = 0;
    std::size_t column_ = 0;
};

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

    [[nodiscard]] std::size_t begin() const { return begin_; }

    /// Calls `body(first, size)` for each piece.
    template <typename Body>
    [[gnu::always_inline]] void for_each(const Body& body) const {
        for (std::size_t first = begin_; first < end_;) {
            const std::size_t size = first < longer_end_ ? size_ + 1 : size_;
            body(first, size);
            first += size;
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
