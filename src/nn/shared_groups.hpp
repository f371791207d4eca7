#pragma once

#include "nn/pass.hpp"

/// Steps on images and sequences give each thread whole samples, which then stay in its cache from
/// one step to the next. Each function returns false, having done nothing, where that would not
/// pay.
namespace fedling::engine {

bool forward_shared(const Pass& pass, const Step& step, const Forward& buffers) noexcept;

/// The weights' gradient sums over the samples, so there each thread takes some of the weights.
bool backward_shared(const Pass& pass, const Step& step, const Backward& buffers) noexcept;

}  // namespace fedling::engine
