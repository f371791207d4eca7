#pragma once

#include "nn/pass.hpp"

namespace fedling::engine {

/// One band of a pooled convolution, on the way back. Lanes are across outputs.
struct PooledBand {
    Grid positions;  ///< Of the windows, in the input.
    const float* in;
    const float* gradient;  ///< Of the pooled output.
    const float* winners;
    float* in_gradient;
};

/// Of a max pool's inputs only the winners have a gradient, and ReLU zeroes many of those. This
/// works from the rest alone. It adds to `transposed_gradient`, which is `[filter][tap]`.
void backward_through_winners(const Pass& pass, const Step& step, const PooledBand& band,
                              float* transposed_gradient) noexcept;

/// What that needs of `Pass::band`.
[[nodiscard]] std::uint64_t winners_scratch_floats(const Step& step) noexcept;

}  // namespace fedling::engine
