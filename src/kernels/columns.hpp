#pragma once

// What batch norm does to each column of a batch.

#include <algorithm>

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

/// Calls `body(column, part, first, end)` for each vector of columns in each block of rows, where
/// `first` and `end` are offsets a whole number of rows apart. A block stays in the cache.
template <typename Body>
[[gnu::always_inline]] inline void for_each_strip(const Columns& columns, const Body& body) {
    const std::size_t block_rows = std::clamp<std::size_t>(2048 / columns.width, 4, 32);
    for (std::size_t row = 0; row < columns.rows; row += block_rows) {
        const std::size_t end = std::min(row + block_rows, columns.rows);
        for_each_vector(columns.width, [&](std::size_t column, const auto& part) {
            body(column, part, row * columns.width + column, end * columns.width + column);
        });
    }
}

[[gnu::flatten]] inline void sum_columns(const Columns& given, float* sums,
                                         float* products) noexcept {
    const Columns columns = given;  // A copy cannot alias the stores.
    for_each_strip(
        columns, [&](std::size_t column, const auto& part, std::size_t at, std::size_t end) {
            const Vector centre = load(columns.centres + column, part);
            Vector sum = zero();
            Vector product = zero();
            for (; at != end; at += columns.width) {
                const Vector centred = load(columns.values + at, part) - centre;
                const Vector term =
                    columns.gradient == nullptr ? centred : load(columns.gradient + at, part);
                sum = sum + term;
                product = mul_add(term, centred, product);
            }
            store(load(sums + column, part) + sum, sums + column, part);
            store(load(products + column, part) + product, products + column, part);
        });
}

[[gnu::flatten]] inline void scale_columns(const Columns& given, const ColumnScales& scales,
                                           float* out) noexcept {
    const Columns columns = given;
    for_each_strip(
        columns, [&](std::size_t column, const auto& part, std::size_t at, std::size_t end) {
            const Vector centre = load(columns.centres + column, part);
            const Vector factor = load(scales.factors + column, part);
            const Vector offset = load(scales.offsets + column, part);
            const Vector gradient_factor = load(scales.gradient_factors + column, part);
            for (; at != end; at += columns.width) {
                Vector value = mul_add(load(columns.values + at, part) - centre, factor, offset);
                if (columns.gradient != nullptr) {
                    value = mul_add(load(columns.gradient + at, part), gradient_factor, value);
                }
                store(value, out + at, part);
            }
        });
}

FEDLING_KERNELS_END
