#pragma once

// Products in which one operand is broadcast to the lanes of the other.

#include <algorithm>

#include "kernels/multiply_thin.hpp"
#include "kernels/tile.hpp"

FEDLING_KERNELS_BEGIN

template <Layout InLayout>
struct MultiplyTile {
    static constexpr bool across_samples = InLayout == Layout::across_samples;
    static constexpr std::size_t most_items = across_samples ? tile_vectors : tile_broadcasts;
    static constexpr std::size_t most_columns = across_samples ? tile_broadcasts : tile_vectors;
    /// How many of the product's j a column of the tile covers.
    static constexpr std::size_t column_width = across_samples ? 1 : lanes;

    template <std::size_t Items, std::size_t Columns>
    [[gnu::flatten]] static void run(const Product& product, const TileItems& items,
                                     std::size_t first_column) {
        const std::size_t first = first_column * column_width;
        const Prefix last(std::min(lanes, product.width - first - (Columns - 1) * column_width));
        const auto is_partial = [](std::size_t column) {
            return !across_samples && column + 1 == Columns;
        };
        const auto load_right = [&](const float* row, std::size_t column) {
            if (across_samples) return splat(row[column]);
            return is_partial(column) ? load(row + column * lanes, last)
                                      : load(row + column * lanes);
        };

        Tile<Items, Columns> tile;
        const Grid depth = product.depth;
        const std::size_t right_step = product.right_step;
        const float* right = product.right + first;
        std::size_t row = 0;
        do {
            std::size_t offset = row * depth.row_step;
            std::size_t remaining = depth.columns;
            do {
                tile.add_products(
                    [&](std::size_t item) {
                        const float* const left = items.left[item] + offset;
                        return across_samples ? load(left) : splat(*left);
                    },
                    [&](std::size_t column) { return load_right(right, column); });
                offset += depth.column_step;
                right += right_step;
            } while (--remaining != 0);
        } while (++row != depth.rows);

        if (product.bias != nullptr) {
            tile.for_each([&](Vector& sum, std::size_t, std::size_t column) {
                sum = sum + load_right(product.bias + first, column);
            });
        }
        const TileItems places = items;  // A copy cannot alias the stores.
        const auto write = [&](auto accumulate) {
            tile.for_each([&](Vector sum, std::size_t item, std::size_t column) {
                float* const place = places.out[item] + (first_column + column) * lanes;
                const auto put = [&](const auto& part) {
                    store(accumulate ? load(place, part) + sum : sum, place, part);
                };
                is_partial(column) ? put(last) : put(Whole{});
            });
        };
        product.accumulate ? write(std::true_type{}) : write(std::false_type{});
    }
};

template <Layout InLayout>
[[gnu::flatten, gnu::noinline]] void multiply_block(const Product& product, Share share,
                                                    bool columns_outermost) {
    using Kernel = MultiplyTile<InLayout>;
    constexpr std::size_t most_items = Kernel::most_items;
    constexpr std::size_t most_columns = Kernel::most_columns;
    static_assert(most_items <= tile_broadcasts);
    const std::size_t column_count = (product.width - 1) / Kernel::column_width + 1;
    TileItems taken;
    const auto run_tile = [&](std::size_t items, std::size_t first_column, std::size_t columns) {
        const std::size_t size = (items - 1) * most_columns + columns - 1;
        tile_kernels<Kernel, most_items, most_columns>[size](product, taken, first_column);
    };

    const Pieces<most_items> item_pieces(product.items.size(), columns_outermost ? Share{} : share);
    const Pieces<most_columns> column_pieces(column_count, columns_outermost ? share : Share{});
    if (columns_outermost) {
        column_pieces.for_each([&](std::size_t first, std::size_t columns) {
            ItemCursor cursor(product, 0);
            item_pieces.for_each([&](std::size_t, std::size_t items) {
                cursor.take(items, taken);
                run_tile(items, first, columns);
            });
        });
        return;
    }
    ItemCursor cursor(product, item_pieces.begin());
    item_pieces.for_each([&](std::size_t, std::size_t items) {
        cursor.take(items, taken);
        column_pieces.for_each(
            [&](std::size_t first, std::size_t columns) { run_tile(items, first, columns); });
    });
}

/// Takes the depth a block at a time, so that the strip of `right` under a tile stays in the
/// first-level cache while the items pass over it.
[[gnu::noinline]] inline void multiply_across_outputs(const Product& product, Share share) {
    constexpr std::size_t block_depth = lanes == 1 ? SIZE_MAX : 5120 / (tile_vectors * lanes);
    constexpr std::size_t cached_floats = 6144;
    const Grid& depth = product.depth;
    const bool columns_outermost = depth.size() * product.width > cached_floats;
    if (depth.size() <= block_depth) {
        multiply_block<Layout::across_outputs>(product, share, columns_outermost);
        return;
    }
    const std::size_t block_rows = std::max<std::size_t>(block_depth / depth.columns, 1);
    Product block = product;
    for (std::size_t row = 0; row < depth.rows; row += block_rows) {
        block.depth.rows = std::min(block_rows, depth.rows - row);
        Pieces<block_depth>(depth.columns).for_each([&](std::size_t column, std::size_t columns) {
            block.depth.columns = columns;
            block.left = product.left + row * depth.row_step + column * depth.column_step;
            block.right = product.right + (row * depth.columns + column) * product.right_step;
            multiply_block<Layout::across_outputs>(block, share, columns_outermost);
            block.accumulate = true;
            block.bias = nullptr;
        });
    }
}

inline void multiply(Layout layout, const Product& product, Share share) noexcept {
    // With one lane the layouts are the same, and firmware should carry only one.
    if constexpr (lanes > 1) {
        if (layout == Layout::across_samples) {
            multiply_block<Layout::across_samples>(product, share, false);
            return;
        }
    }
    if (!multiply_if_thin(product, share)) multiply_across_outputs(product, share);
}

FEDLING_KERNELS_END
