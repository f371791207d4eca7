#pragma once

// What an LSTM does between its products.

#include "kernels/activations.hpp"

FEDLING_KERNELS_BEGIN

/// Calls `body(gates, cell, hidden, part)` for each vector of cells, with where its input gate is
/// and its offsets in the cells and the hidden state. The other gates follow, `width` apart.
template <typename Body>
[[gnu::always_inline]] inline void for_each_cell(const LstmCells& step, const Body& body) {
    for (std::size_t group = 0; group < step.groups; ++group) {
        for_each_vector(step.width, [&](std::size_t at, const auto& part) {
            body(step.gates + 4 * group * step.width + at, group * step.width + at,
                 group * step.hidden_step + at, part);
        });
    }
}

/// Short loops, each with a single chain of dependent operations, overlap better than one long one.
inline void lstm_forward(const LstmCells& given) noexcept {
    const LstmCells step = given;  // A copy cannot alias the stores.
    const std::size_t width = step.width;
    for (float* gates = step.gates; gates != step.gates + 4 * width * step.groups;
         gates += 4 * width) {
        activate(Activation::sigmoid, gates, gates, 2 * width);
        activate(Activation::tanh, gates + 2 * width, gates + 2 * width, width);
        activate(Activation::sigmoid, gates + 3 * width, gates + 3 * width, width);
    }
    for_each_cell(step, [&](const float* gates, std::size_t cell, std::size_t, const auto& part) {
        const Vector added = load(gates, part) * load(gates + 2 * width, part);
        store(mul_add(load(gates + width, part), load(step.old_cells + cell, part), added),
              step.cells + cell, part);
    });
    activate(Activation::tanh, step.cells, step.squashed, step.groups * width);
    for_each_cell(step,
                  [&](const float* gates, std::size_t cell, std::size_t hidden, const auto& part) {
                      store(load(gates + 3 * width, part) * load(step.squashed + cell, part),
                            step.hidden + hidden, part);
                  });
}

[[gnu::flatten]] inline void lstm_backward(const LstmCells& given, float* cell_gradient) noexcept {
    const LstmCells step = given;
    const std::size_t width = step.width;
    const Vector one = splat(1);
    for_each_cell(step, [&](float* gates, std::size_t cell, std::size_t hidden, const auto& part) {
        const Vector input = load(gates, part);
        const Vector forget = load(gates + width, part);
        const Vector candidate = load(gates + 2 * width, part);
        const Vector output = load(gates + 3 * width, part);
        const Vector squashed = load(step.squashed + cell, part);
        const Vector to_squashed = load(step.hidden + hidden, part) * output;
        const Vector to_cell =
            mul_add(to_squashed, one - squashed * squashed, load(cell_gradient + cell, part));
        const Vector to_candidate = to_cell * input;
        const Vector to_old_cell = to_cell * forget;
        store(to_candidate * candidate * (one - input), gates, part);
        store(to_old_cell * load(step.old_cells + cell, part) * (one - forget), gates + width,
              part);
        store(to_candidate * (one - candidate * candidate), gates + 2 * width, part);
        store(to_squashed * squashed * (one - output), gates + 3 * width, part);
        store(to_old_cell, cell_gradient + cell, part);
    });
}

FEDLING_KERNELS_END
