#pragma once

// Products that sum across the lanes: dot products, a tile of them at a time.

#include "kernels/tile.hpp"

FEDLING_KERNELS_BEGIN

struct LaneTile {
    /// The sums of four columns come out side by side, as their places are.
    static constexpr std::size_t most_columns = 4;
    static constexpr std::size_t most_items =
        std::min(tile_vectors * tile_broadcasts / most_columns, tile_broadcasts);

    template <std::size_t Items, std::size_t Columns>
    [[gnu::flatten]] static void run(const LaneProduct& product, const TileItems& items,
                                     Range range, std::size_t first_column) {
        for (std::size_t item = range.first; item < range.first + range.count; item += Items) {
            run_tile<Items, Columns>(product, items.left + item, items.out + item, first_column);
        }
    }

private:
    template <std::size_t Items, std::size_t Columns>
    static void run_tile(const LaneProduct& lane_product, const float* const* lefts,
                         float* const* outs, std::size_t first_column) {
        const Product& product = lane_product.product;
        const Grid depth = product.depth;
        const std::size_t column_step = lane_product.right_column_step;
        const float* right = product.right + first_column * column_step;

        Tile<Items, Columns> tile;

        const auto add_step = [&](std::size_t offset, const auto& part) {
            tile.add_products(
                [&](std::size_t item) { return load(lefts[item] + offset, part); },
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

        FEDLING_UNROLL
        for (std::size_t item = 0; item < Items; ++item) {
            add_lane_sums(tile.sums[item], outs[item] + first_column);
        }
    }
};

[[gnu::flatten]] inline void multiply_lanes(const LaneProduct& lane_product, Share share) noexcept {
    constexpr std::size_t most_items = LaneTile::most_items;
    constexpr std::size_t most_columns = LaneTile::most_columns;
    const Product& product = lane_product.product;
    const Pieces<most_columns> strips(product.width, share);
    // Their rows of `left` should stay in the second-level cache.
    const std::size_t chunk = std::min<std::size_t>(TileItems::most, 48);
    for_each_chunk(
        product, {0, product.items.size()}, chunk, [&](const TileItems& items, std::size_t count) {
            const Pieces<most_items> tiles(count);
            strips.for_each([&](std::size_t first_column, std::size_t columns) {
                tiles.for_each_run([&](std::size_t first, std::size_t end, std::size_t size) {
                    tile_kernels<LaneTile, most_items, most_columns>[(size - 1) * most_columns +
                                                                     columns - 1](
                        lane_product, items, {first, end - first}, first_column);
                });
            });
        });
}

FEDLING_KERNELS_END
