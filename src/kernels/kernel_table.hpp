#pragma once

// Every kernel, for whichever lane type was included before this file.

#include "kernels/activations.hpp"
#include "kernels/columns.hpp"
#include "kernels/lookup.hpp"
#include "kernels/losses.hpp"
#include "kernels/lstm_cells.hpp"
#include "kernels/multiply.hpp"
#include "kernels/multiply_lanes.hpp"
#include "kernels/multiply_sparse.hpp"
#include "kernels/optimizers.hpp"
#include "kernels/pooling.hpp"
#include "kernels/transpose.hpp"

FEDLING_KERNELS_BEGIN

consteval Kernels kernel_table(std::string_view name) {
    return {.name = name,
            .lanes = lanes,
            .multiply = multiply,
            .multiply_lanes = multiply_lanes,
            .multiply_sparse = multiply_sparse,
            .multiply_lists = multiply_lists,
            .transpose = transpose,
            .max_pool = max_pool,
            .max_unpool = max_unpool,
            .average_pool = average_pool,
            .average_unpool = average_unpool,
            .activate = activate,
            .activate_backward = activate_backward,
            .softmax = softmax,
            .softmax_backward = softmax_backward,
            .dropout = dropout,
            .find_largest = find_largest,
            .sum_columns = sum_columns,
            .scale_columns = scale_columns,
            .gather_rows = gather_rows,
            .add_to_rows = add_to_rows,
            .lstm_forward = lstm_forward,
            .lstm_backward = lstm_backward,
            .cross_entropy = cross_entropy,
            .binary_cross_entropy = binary_cross_entropy,
            .squared_error = squared_error,
            .sgd = sgd,
            .adam = adam,
            .add_distance = add_distance,
            .all_finite = all_finite};
}

FEDLING_KERNELS_END
