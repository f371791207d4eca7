#pragma once

// Products whose left operand is mostly zeros, and comes as lists of the rest.

#include "kernels/multiply_thin.hpp"

FEDLING_KERNELS_BEGIN

struct SparseKernel {
    static constexpr std::size_t most_columns = 12;

    template <std::size_t, std::size_t Columns>
    [[gnu::flatten]] static void run(const SparseProduct& given, std::size_t first) {
        const SparseProduct product = given;  // A copy cannot alias the stores.
        const Run<Columns> run(product.width, first);
        for (std::size_t item = 0; item < product.lists.size(); ++item) {
            const TermList list = product.lists[item];
            if (list.count == 0) continue;
            Tile<1, Columns> tile;
            for (const Term& term :
                 std::span(product.terms + item * product.capacity, list.count)) {
                const Vector factor = splat(term.value);
                run.visit(product.right + first + term.offset,
                          [&](std::size_t column, Vector value) {
                              tile.sums[0][column] = mul_add(factor, value, tile.sums[0][column]);
                          });
            }
            run.visit(product.out + first + list.place,
                      [&](std::size_t column, Vector& out) { out = out + tile.sums[0][column]; });
        }
    }
};

inline void multiply_sparse([[maybe_unused]] const SparseProduct& product) noexcept {
    // Plans for a microcontroller have no memory for the lists.
    if constexpr (lanes > 1) {
        constexpr std::size_t most = SparseKernel::most_columns;
        Pieces<most>((product.width - 1) / lanes + 1)
            .for_each([&](std::size_t first, std::size_t columns) {
                tile_kernels<SparseKernel, 1, most>[columns - 1](product, first * lanes);
            });
    }
}

FEDLING_KERNELS_END
