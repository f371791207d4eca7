#pragma once

#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

inline void transpose(const float* in, std::size_t in_step, float* out, std::size_t out_step,
                      std::size_t rows, std::size_t columns) noexcept {
    const std::size_t block_rows = rows - rows % 4;
    const std::size_t block_columns = columns - columns % 4;
    // A band of 16 rows fills whole cache lines of the output.
    for (std::size_t band = 0; band < block_rows; band += 16) {
        for (std::size_t column = 0; column < block_columns; column += 4) {
            for (std::size_t row = band; row < band + 16 && row < block_rows; row += 4) {
                transpose_four(in + row * in_step + column, in_step, out + column * out_step + row,
                               out_step);
            }
        }
    }
    for (std::size_t column = block_columns; column < columns; ++column) {
        for (std::size_t row = 0; row < block_rows; ++row) {
            out[column * out_step + row] = in[row * in_step + column];
        }
    }
    for (std::size_t row = block_rows; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
            out[column * out_step + row] = in[row * in_step + column];
        }
    }
}

FEDLING_KERNELS_END
