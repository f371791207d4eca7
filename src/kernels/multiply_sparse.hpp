#pragma once

// Products whose left operand is mostly zeros. They work from lists of the rest.

#include <numeric>

#include "kernels/multiply_thin.hpp"

FEDLING_KERNELS_BEGIN

struct SparseKernel {
    static constexpr std::size_t most_columns = 14;

    template <std::size_t, std::size_t Columns>
    [[gnu::flatten]] static void run(const SparseProduct& product, std::size_t first) {
        if (!masks_are_free && product.width - first >= Columns * lanes) {
            return run_lists(product, first, Run<Columns, Whole>{});
        }
        run_lists(product, first, Run<Columns>(product.width, first));
    }

private:
    /// A copy of the product cannot alias the stores.
    template <std::size_t Columns, typename Last>
    static void run_lists(SparseProduct product, std::size_t first, Run<Columns, Last> run) {
        const float* const right = product.right + first;
        for (const TermList& list : product.lists) {
            if (list.count == 0) continue;
            Tile<1, Columns> tile;
            for (const Term& term : std::span(product.terms + list.first, list.count)) {
                const Vector factor = splat(term.value);
                run.visit(right + term.offset, [&](std::size_t column, Vector value) {
                    tile.sums[0][column] = mul_add(factor, value, tile.sums[0][column]);
                });
            }
            run.visit(product.out + first + list.place,
                      [&](std::size_t column, Vector& out) { out = out + tile.sums[0][column]; });
        }
    }
};

inline void multiply_lists([[maybe_unused]] const SparseProduct& product) noexcept {
    // Plans for a microcontroller have no memory for the lists.
    if constexpr (lanes > 1) {
        constexpr std::size_t most = SparseKernel::most_columns;
        Pieces<most>((product.width - 1) / lanes + 1)
            .for_each([&](std::size_t first, std::size_t columns) {
                tile_kernels<SparseKernel, 1, most>[columns - 1](product, first * lanes);
            });
    }
}

/// Lists some items' terms at some steps of depth, and runs the lists over each strip of `right`.
class SparseBlock {
public:
    static constexpr std::size_t strip_vectors = lanes == 16 ? 8 : SparseKernel::most_columns;
    static constexpr std::size_t strip_width = strip_vectors * lanes;
    static constexpr std::size_t most_depth = std::min<std::size_t>(4352 / strip_width, 64);
    static constexpr std::size_t most_items = 128;

    SparseBlock(const Product& product, Range items, Range depth)
        : product_(product), depth_(depth), packs_(items.count >= 16), list_count_(items.count) {
        list(items);
    }

    void multiply(Range strip) {
        const float* right = product_.right + depth_.first * product_.right_step + strip.first;
        if (packs_) {
            pack({right, product_.right_step, depth_.count, strip.count}, packed_, strip_width);
            right = packed_;
        }
        multiply_lists({std::span(sorted_, list_count_), terms_, right, strip.count,
                        product_.out + strip.first});
    }

private:
    /// The lists go in order of length, so that the end of each one's loop can be foreseen.
    [[gnu::noinline, gnu::flatten]] void list(Range items) {
        const auto step = static_cast<std::uint32_t>(packs_ ? strip_width : product_.right_step);
        const std::size_t left_step = product_.depth.column_step;
        const std::size_t steps = depth_.count;
        TermList lists[most_items];
        std::uint32_t starts[most_depth + 2]{};
        std::uint32_t end = 0;
        for (std::size_t index = 0; index < items.count; ++index) {
            const std::size_t item = items.first + index;
            const float* const left =
                product_.left + item * product_.items.column_step + depth_.first * left_step;
            const std::uint32_t first = end;
            std::uint32_t offset = 0;
            for (std::size_t at = 0; at < steps; ++at, offset += step) {
                end = append(terms_, end, {offset, left[at * left_step]});
            }
            const auto place = static_cast<std::uint32_t>(item * product_.places.column_step);
            lists[index] = {place, first, end - first};
            ++starts[end - first + 1];
        }
        std::partial_sum(starts, starts + steps + 1, starts);
        for (const TermList& list : std::span(lists, items.count)) {
            sorted_[starts[list.count]++] = list;
        }
    }

    const Product& product_;
    Range depth_;
    bool packs_;
    std::size_t list_count_;
    TermList sorted_[most_items];
    Term terms_[most_items * most_depth];
    alignas(64) float packed_[most_depth * strip_width];
};

inline void multiply_sparse([[maybe_unused]] const Product& product,
                            [[maybe_unused]] Share share) noexcept {
    if constexpr (lanes > 1) {
        const bool by_items = product.items.columns >= SparseBlock::most_items / 2;
        const Range items = (by_items ? share : Share{}).of(product.items.columns);
        if (items.count == 0) return;
        const Pieces<SparseBlock::strip_vectors> strips((product.width - 1) / lanes + 1,
                                                        by_items ? Share{} : share);
        Pieces<SparseBlock::most_items>(items.count)
            .for_each([&](std::size_t done, std::size_t count) {
                // Last to first: the forward pass goes the other way, so each finds the other's
                // latest weights in the cache.
                const std::size_t first = items.count - done - count;
                Pieces<SparseBlock::most_depth>(product.depth.columns)
                    .for_each([&](std::size_t first_step, std::size_t steps) {
                        SparseBlock block(product, {items.first + first, count},
                                          {first_step, steps});
                        strips.for_each([&](std::size_t column, std::size_t columns) {
                            const std::size_t start = column * lanes;
                            block.multiply(
                                {start, std::min(columns * lanes, product.width - start)});
                        });
                    });
            });
    }
}

FEDLING_KERNELS_END
