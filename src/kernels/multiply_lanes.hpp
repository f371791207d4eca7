#pragma once

// Products that sum across the lanes: dot products, a tile of them at a time.

#include "kernels/tile.hpp"

FEDLING_KERNELS_BEGIN

struct LaneTile {
    static constexpr std::size_t most_items = tile_vectors < 4 ? tile_vectors : 4;
    static constexpr std::size_t most_columns = tile_broadcasts;

    template <std::size_t Items, std::size_t Columns>
    [[gnu::flatten]] static void run(const LaneProduct& lane_product, const TileItems& items,
                                     std::size_t first_column) {
        const Product& product = lane_product.product;
        const Grid depth = product.depth;
        const std::size_t column_step = lane_product.right_column_step;
        const float* right = product.right + first_column * column_step;

        Tile<Items, Columns> tile;

        const auto add_step = [&](std::size_t offset, const auto& part) {
            tile.add_products(
                [&](std::size_t item) { return load(items.left[item] + offset, part); },
                [&](std::size_t column) { return load(right + column * column_step, part); });
            right += product.right_step;
        };
        for (std::size_t row = 0; row < depth.rows; ++row) {
            std::size_t offset = row * depth.row_step;
            for (std::size_t remaining = depth.columns; remaining != 0; --remaining) {
                add_step(offset, Whole{});
                offset += depth.column_step;
            }
        }
        if (lanes > 1 && lane_product.tail != 0) {
            add_step(depth.columns * depth.column_step, Prefix(lane_product.tail));
        }

        constexpr std::size_t count = Items * Columns;
        float totals[count + 3];
        FEDLING_UNROLL
        for (std::size_t first = 0; first < count; first += 4) {
            Vector four[4];
            FEDLING_UNROLL
            for (std::size_t index = first; index < first + 4; ++index) {
                four[index - first] =
                    index < count ? tile.sums[index / Columns][index % Columns] : zero();
            }
            sum_lanes_of_four(four, totals + first);
        }
        FEDLING_UNROLL
        for (std::size_t index = 0; index < count; ++index) {
            items.out[index / Columns][first_column + index % Columns] += totals[index];
        }
    }
};

[[gnu::flatten]] inline void multiply_lanes(const LaneProduct& lane_product, Share share) noexcept {
    const Product& product = lane_product.product;
    TileItems taken;
    Pieces<LaneTile::most_columns>(product.width, share)
        .for_each([&](std::size_t first, std::size_t columns) {
            ItemCursor cursor(product, 0);
            Pieces<LaneTile::most_items>(product.items.size())
                .for_each([&](std::size_t, std::size_t items) {
                    cursor.take(items, taken);
                    const std::size_t size = (items - 1) * LaneTile::most_columns + columns - 1;
                    tile_kernels<LaneTile, LaneTile::most_items, LaneTile::most_columns>[size](
                        lane_product, taken, first);
                });
        });
}

FEDLING_KERNELS_END
