#pragma once

#include "nn/pass.hpp"

/// Of a max pool's inputs only the winners have a gradient, and ReLU zeroes many of those. These
/// work from the rest alone.
namespace fedling::engine {

/// One band of a pooled convolution, on the way back. Lanes are across outputs.
struct PooledBand {
    Grid positions;         ///< Of the windows, in the input.
    const float* gradient;  ///< Of the pooled output.
    const float* winners;
};

/// Adds to the given filters' rows of `transposed_gradient`, which is `[filter][tap]`.
void learn_from_winners(const Pass& pass, const Step& step, const PooledBand& band, Range filters,
                        const float* in, float* transposed_gradient) noexcept;

void propagate_to_winners(const Pass& pass, const Step& step, const PooledBand& band,
                          float* in_gradient) noexcept;

/// What either needs of `Pass::band`.
[[nodiscard]] std::uint64_t winners_scratch_floats(const Step& step) noexcept;

}  // namespace fedling::engine
