#pragma once

#include <fedling/quantize/fixed_model.hpp>

#include "quantize/blocks.hpp"

namespace fedling::fixed {

/// Chooses every grid of `blocks` from some of the samples. Throws InputError if they overflow.
void calibrate(Blocks& blocks, const SampleSource& samples, int bits);

/// Trains the parameters of calibrated blocks, with every value on its grid. Throws RunError if
/// that diverges.
void fine_tune(Blocks& blocks, const SampleSource& samples, Loss loss,
               const QuantizeOptions& options);

}  // namespace fedling::fixed
