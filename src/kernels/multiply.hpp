#pragma once

// Products in which one operand is broadcast to the lanes of the other.

#include <algorithm>

#include "kernels/multiply_sparse.hpp"
#include "kernels/multiply_thin.hpp"
#include "kernels/tile.hpp"

FEDLING_KERNELS_BEGIN

/// Tiles of one size: those of some items, in each of some strips of columns.
struct Patch {
    const TileItems& items;
    std::size_t first_item, end_item;
    std::size_t first_column, end_column;
    const float* right;  ///< At the first column.
    std::size_t right_step;
};

template <Layout InLayout>
struct MultiplyTile {
    static constexpr bool across_samples = InLayout == Layout::across_samples;
    static constexpr std::size_t most_items = across_samples ? tile_vectors : tile_broadcasts;
    static constexpr std::size_t most_columns = across_samples ? tile_broadcasts : tile_vectors;
    /// How many of the product's j a column of the tile covers.
    static constexpr std::size_t column_width = across_samples ? 1 : lanes;

    template <std::size_t Items, std::size_t Columns>
    [[gnu::flatten]] static void run(const Product& product, const Patch& patch) {
        const float* right = patch.right;
        for (std::size_t column = patch.first_column; column < patch.end_column;
             column += Columns, right += Columns * column_width) {
            const auto run_strip = [&](const auto& last) {
                for (std::size_t item = patch.first_item; item < patch.end_item; item += Items) {
                    run_tile<Items, Columns>(product, patch, item, column, right, last);
                }
            };
            const std::size_t rest = product.width - (column + Columns - 1) * column_width;
            if (across_samples || lanes == 1 || (!masks_are_free && rest >= lanes)) {
                run_strip(Whole{});
            } else {
                run_strip(Prefix(std::min(lanes, rest)));
            }
        }
    }

private:
    template <std::size_t Items, std::size_t Columns>
    static void run_tile(const Product& product, const Patch& patch, std::size_t first_item,
                         std::size_t first_column, const float* right, const auto& last) {
        const auto load_right = [&](const float* row, std::size_t column) {
            if (across_samples) return splat(row[column]);
            return column + 1 == Columns ? load(row + column * lanes, last)
                                         : load(row + column * lanes);
        };

        Tile<Items, Columns> tile;
        const float* const* const lefts = patch.items.left + first_item;
        const Grid depth = product.depth;
        const std::size_t right_step = patch.right_step;
        std::size_t row = 0;
        do {
            std::size_t offset = row * depth.row_step;
            std::size_t remaining = depth.columns;
            do {
                tile.add_products(
                    [&](std::size_t item) {
                        const float* const left = lefts[item] + offset;
                        return across_samples ? load(left) : splat(*left);
                    },
                    [&](std::size_t column) { return load_right(right, column); });
                offset += depth.column_step;
                right += right_step;
            } while (--remaining != 0);
        } while (++row != depth.rows);

        if (product.bias != nullptr) {
            tile.for_each([&](Vector& sum, std::size_t, std::size_t column) {
                sum = sum + load_right(product.bias + first_column * column_width, column);
            });
        }
        const auto write = [&](auto accumulate, const auto& last_part) {
            float* place = nullptr;
            tile.for_each([&](Vector sum, std::size_t item, std::size_t column) {
                if (column == 0) place = patch.items.out[first_item + item] + first_column * lanes;
                const auto put = [&](const auto& part) {
                    float* const at = place + column * lanes;
                    store(accumulate ? load(at, part) + sum : sum, at, part);
                };
                column + 1 == Columns ? put(last_part) : put(Whole{});
            });
        };
        if (!product.accumulate) return write(std::false_type{}, last);
        if constexpr (!masks_are_free) {
            if (product.padded) return write(std::true_type{}, Whole{});
        }
        write(std::true_type{}, last);
    }
};

/// The floats of `right` that may stay in the first-level cache while the items pass over them.
inline constexpr std::size_t strip_floats = 4096;

/// A product, or one thread's share of its items or of its columns, cut into tiles.
template <Layout InLayout>
class Block {
public:
    using Kernel = MultiplyTile<InLayout>;

    Block(const Product& product, Share item_share, Share column_share)
        : product_(product),
          items_(item_share.of(product.items.size())),
          strips_((product.width - 1) / Kernel::column_width + 1, column_share) {}

    /// Takes `chunk` items at a time across the whole width.
    [[gnu::flatten, gnu::noinline]] void multiply(std::size_t chunk) const {
        for_each_chunk(product_, items_, chunk, [&](const TileItems& items, std::size_t count) {
            strips_.for_each_run([&](std::size_t first, std::size_t end, std::size_t columns) {
                run({items, 0, count, first, end, product_.right + first * Kernel::column_width,
                     product_.right_step},
                    columns);
            });
        });
    }

    /// Takes a strip at a time, from a copy.
    [[gnu::flatten, gnu::noinline]] void multiply_packed() const {
        alignas(64) float packed[strip_floats];
        for_each_chunk(
            product_, items_, TileItems::most, [&](const TileItems& items, std::size_t count) {
                strips_.for_each([&](std::size_t first, std::size_t columns) {
                    const std::size_t width =
                        std::min(columns * lanes, product_.width - first * lanes);
                    pack({product_.right + first * lanes, product_.right_step,
                          product_.depth.size(), width},
                         packed, columns * lanes);
                    run({items, 0, count, first, first + columns, packed, columns * lanes},
                        columns);
                });
            });
    }

private:
    void run(Patch patch, std::size_t columns) const {
        constexpr std::size_t most_items = Kernel::most_items;
        constexpr std::size_t most_columns = Kernel::most_columns;
        Pieces<most_items>(patch.end_item)
            .for_each_run([&](std::size_t first, std::size_t end, std::size_t items) {
                patch.first_item = first;
                patch.end_item = end;
                const std::size_t size = (items - 1) * most_columns + columns - 1;
                tile_kernels<Kernel, most_items, most_columns>[size](product_, patch);
            });
    }

    const Product& product_;
    Range items_;
    Pieces<Kernel::most_columns> strips_;
};

/// Calls `body(block)` for products of at most `most` steps of depth that add up to the whole.
[[gnu::always_inline]] inline void for_each_block(const Product& product, std::size_t most,
                                                  const auto& body) {
    const Grid& depth = product.depth;
    const std::size_t block_rows = std::max<std::size_t>(most / depth.columns, 1);
    const std::size_t block_columns = (depth.columns - 1) / ((depth.columns - 1) / most + 1) + 1;
    Product block = product;
    for (std::size_t row = 0; row < depth.rows; row += block_rows) {
        block.depth.rows = std::min(block_rows, depth.rows - row);
        for (std::size_t column = 0; column < depth.columns; column += block_columns) {
            block.depth.columns = std::min(block_columns, depth.columns - column);
            block.left = product.left + row * depth.row_step + column * depth.column_step;
            block.right = product.right + (row * depth.columns + column) * product.right_step;
            body(block);
            block.accumulate = true;
            block.bias = nullptr;
        }
    }
}

/// A few items at a time keep `left` in the cache, and write a wide output in the order of memory.
inline constexpr std::size_t few_items = 2 * tile_broadcasts;

[[gnu::noinline]] inline void multiply_across_outputs(const Product& product, Share share) {
    using Outputs = Block<Layout::across_outputs>;
    constexpr std::size_t strip_width = tile_vectors * lanes;
    constexpr std::size_t strip_depth = strip_floats / strip_width;
    constexpr std::size_t cached_floats = 6144;
    const std::size_t depth = product.depth.size();
    if (depth <= strip_depth && depth * product.width <= cached_floats) {
        const bool is_wide = product.width > 4 * strip_width;
        return Outputs(product, share, {}).multiply(is_wide ? few_items : TileItems::most);
    }
    const std::size_t items = product.items.size();
    const bool by_items = items > product.width;
    const bool packs = items >= 2 * few_items && product.width > strip_width;
    for_each_block(product, strip_depth, [&](const Product& part) {
        const Outputs block(part, by_items ? share : Share{}, by_items ? Share{} : share);
        packs ? block.multiply_packed() : block.multiply(TileItems::most);
    });
}

/// One sample through a large layer waits on memory, and each zero spares it a row of weights.
inline bool multiply_if_long_row(const Product& product, Share share) {
    if (product.items.size() != 1 || product.depth.rows != 1 || product.accumulate ||
        product.width < 64 || product.depth.columns * product.width < 16'384) {
        return false;
    }
    if (share.index != 0) return true;
    for_each_vector(product.width, [&](std::size_t at, const auto& part) {
        store(product.bias == nullptr ? zero() : load(product.bias + at, part), product.out + at,
              part);
    });
    multiply_sparse(product, {});
    return true;
}

inline void multiply(Layout layout, const Product& product, Share share) noexcept {
    // With one lane the layouts are the same, and a microcontroller has no cache to cut for.
    if constexpr (lanes == 1) {
        if (multiply_if_thin(product, share)) return;
        Block<Layout::across_outputs>(product, share, {}).multiply(TileItems::most);
    } else if (layout == Layout::across_samples) {
        Block<Layout::across_samples>(product, share, {}).multiply(few_items);
    } else if (!multiply_if_long_row(product, share) && !multiply_if_thin(product, share)) {
        multiply_across_outputs(product, share);
    }
}

FEDLING_KERNELS_END
