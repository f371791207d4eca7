#pragma once

// Products across outputs with a single item or a single step of depth, as a batch of one makes.
// A square tile would reuse nothing there, so these hold one long run of columns in registers.

#include <algorithm>
#include <type_traits>

#include "kernels/tile.hpp"

FEDLING_KERNELS_BEGIN

/// A run of `Columns` vectors of a row, the last of which may be partial.
template <std::size_t Columns, typename Last = Prefix>
struct Run {
    Run() = default;
    Run(std::size_t width, std::size_t first)
        : last(std::min(lanes, width - first - (Columns - 1) * lanes)) {}

    /// Calls `body(column, value)` for each vector of `row`. Unless the row is constant, the body
    /// may change the value, which is then stored.
    template <typename Float, typename Body>
    [[gnu::always_inline]] void visit(Float* row, const Body& body) const {
#ifdef FEDLING_MOVES_FOUR_AT_ONCE
        if constexpr (Columns % 4 == 0) {
            return visit_fours(row, body, std::make_index_sequence<Columns / 4>{});
        }
#endif
        const auto visit_one = [&](std::size_t column, const auto& part) {
            Vector value = load(row + column * lanes, part);
            body(column, value);
            if constexpr (!std::is_const_v<Float>) store(value, row + column * lanes, part);
        };
        FEDLING_UNROLL
        for (std::size_t column = 0; column + 1 < Columns; ++column) visit_one(column, Whole{});
        visit_one(Columns - 1, last);
    }

    Last last;
};

/// One item, at a depth of one row, written over the output.
struct RowKernel {
    template <std::size_t Columns>
    [[gnu::flatten]] static void run(const Product& product, std::size_t first) {
        // A short run would wait on its own sums, so it keeps several sets and adds them up.
        constexpr std::size_t sets = lanes > 1 && Columns < 4 ? 4 : 1;
        const Run<Columns> run(product.width, first);
        const float* left = product.left;
        const float* right = product.right + first;
        const std::size_t left_step = product.depth.column_step;
        const std::size_t right_step = product.right_step;
        Tile<sets, Columns> tile;
        const auto add_step = [&](std::size_t set) {
            const Vector factor = splat(*left);
            run.visit(right, [&](std::size_t column, Vector weight) {
                tile.sums[set][column] = mul_add(factor, weight, tile.sums[set][column]);
            });
            left += left_step;
            right += right_step;
        };
        for (std::size_t rest = product.depth.columns / sets; rest != 0; --rest) {
            FEDLING_UNROLL
            for (std::size_t set = 0; set < sets; ++set) add_step(set);
        }
        for (std::size_t rest = product.depth.columns % sets; rest != 0; --rest) add_step(0);

        if (product.bias != nullptr) {
            run.visit(product.bias + first, [&](std::size_t column, Vector bias) {
                tile.sums[0][column] = tile.sums[0][column] + bias;
            });
        }
        const Run<Columns> place = product.padded ? Run<Columns>(Columns * lanes, 0) : run;
        place.visit(product.out + first, [&](std::size_t column, Vector& out) {
            Vector sum = tile.sums[0][column];
            FEDLING_UNROLL
            for (std::size_t set = 1; set < sets; ++set) sum = sum + tile.sums[set][column];
            out = sum;
        });
    }
};

/// One row of items at a depth of one, added to the output.
struct OuterKernel {
    template <std::size_t Columns>
    [[gnu::flatten]] static void run(const Product& product, std::size_t first) {
        const Run<Columns> run(product.width, first);
        Vector right[Columns];
        run.visit(product.right + first,
                  [&](std::size_t column, Vector value) { right[column] = value; });
        const Run<Columns> places = product.padded ? Run<Columns>(Columns * lanes, 0) : run;
        const float* left = product.left;
        float* out = product.out + first;
        const std::size_t left_step = product.items.column_step;
        const std::size_t out_step = product.places.column_step;
        for (std::size_t rest = product.items.columns; rest != 0; --rest) {
            const Vector factor = splat(*left);
            places.visit(out, [&](std::size_t column, Vector& sum) {
                sum = mul_add(factor, right[column], sum);
            });
            left += left_step;
            out += out_step;
        }
    }
};

/// Runs are 1, 2 or 3 vectors long, or a multiple of 4, which keeps the code small.
template <typename Kernel>
void multiply_in_runs(const Product& product) {
    constexpr std::size_t longest = tile_broadcasts * tile_vectors;
    static constexpr auto kernels = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::array{&Kernel::template run<(Index < 3 ? Index + 1 : 4 * (Index - 2))>...};
    }(std::make_index_sequence<3 + longest / 4>{});

    const std::size_t columns = (product.width - 1) / lanes + 1;
    for (std::size_t first = 0; first < columns;) {
        const std::size_t rest = std::min(columns - first, longest);
        kernels[rest < 4 ? rest - 1 : rest / 4 + 2](product, first * lanes);
        first += rest < 4 ? rest : rest / 4 * 4;
    }
}

/// Returns false, having done nothing, for a product that is not thin.
inline bool multiply_if_thin(const Product& product, Share share) {
    if (product.items.rows != 1 || product.depth.rows != 1) return false;
    const bool is_row = product.items.columns == 1 && !product.accumulate;
    const bool is_outer =
        product.depth.columns == 1 && product.accumulate && product.bias == nullptr;
    if (!is_row && !is_outer) return false;
    // Memory bounds these, so one thread does it all.
    if (share.index == 0) {
        is_outer ? multiply_in_runs<OuterKernel>(product) : multiply_in_runs<RowKernel>(product);
    }
    return true;
}

FEDLING_KERNELS_END
