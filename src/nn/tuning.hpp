#pragma once

#include "nn/program.hpp"

/// The choices that affect speed alone. Costs are rough cycle counts of one vector unit.
namespace fedling::engine {

/// The layout that a step with weights runs faster in, coming from `current`.
Layout faster_layout(const Plan& plan, const Step& step, Layout current, bool is_last) noexcept;

/// What `Step::band` should be.
std::uint16_t band_of(const Plan& plan, const Step& step) noexcept;

/// Whether the gradient of a step's input comes sooner from a transposed copy of its weights.
bool worth_transposing(const Plan& plan, const Step& step) noexcept;

/// Whether a step's gradients come sooner from lists: of a pooled convolution's winners, were all
/// of them to have a gradient, or of a dense layer's outputs, were ReLU to zero half.
bool worth_skipping_zeros(const Plan& plan, const Step& step) noexcept;

}  // namespace fedling::engine
