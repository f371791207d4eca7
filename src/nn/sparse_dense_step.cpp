// A dense layer with many inputs, while it learns. Its weights lie as [output][input], so that few
// outputs leave no lanes empty, and an output that ReLU zeroes spares both backward products a row.

#include <algorithm>

#include "nn/pass.hpp"

namespace fedling::engine {
namespace {

Grid row_of(std::size_t count, std::size_t step) noexcept {
    return {.columns = count, .column_step = step};
}

std::size_t cycles_of(const Pass& pass, const Step& step) noexcept {
    return pass.samples * step.weight_count() / pass.kernels.lanes;
}

}  // namespace

void forward_sparse_dense(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    const std::size_t lanes = pass.kernels.lanes;
    const std::size_t inputs = step.taps();
    const std::size_t outputs = step.output.channels;
    for (float* row = buffers.out; row != buffers.out + pass.samples * outputs; row += outputs) {
        if (step.biased) {
            std::copy_n(buffers.parameters + step.bias_offset(), outputs, row);
        } else {
            std::fill_n(row, outputs, 0.0F);
        }
    }
    // The weights under a tile stay in the first-level cache while the samples pass over them.
    constexpr std::size_t most_inputs = 896;
    const std::size_t blocks = (inputs - 1) / most_inputs + 1;
    const std::size_t block = ((inputs - 1) / (blocks * lanes) + 1) * lanes;
    pass.share_out(cycles_of(pass, step), [&](Share share) {
        for (std::size_t first = 0; first < inputs; first += block) {
            const std::size_t count = std::min(block, inputs - first);
            const Product product{.left = buffers.in + first,
                                  .items = row_of(pass.samples, inputs),
                                  .depth = row_of(count / lanes, lanes),
                                  .right = buffers.parameters + first,
                                  .right_step = lanes,
                                  .width = outputs,
                                  .out = buffers.out,
                                  .places = row_of(pass.samples, outputs),
                                  .accumulate = true};
            pass.kernels.multiply_lanes({product, step.weight_step, count % lanes}, share);
        }
    });
    pass.activate(step, buffers.out, pass.samples * outputs);
}

void backward_sparse_dense(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    const Kernels& kernels = pass.kernels;
    const std::size_t inputs = step.taps();
    const std::size_t outputs = step.output.channels;
    float* const gradient = buffers.out_gradient;
    pass.activate_backward(step, buffers.out, gradient, pass.samples * outputs);

    const auto multiply = [&](const Grid& items, const Grid& depth, const float* right,
                              std::size_t right_step, float* out, std::size_t out_step) {
        const Product product{.left = gradient,
                              .items = items,
                              .depth = depth,
                              .right = right,
                              .right_step = right_step,
                              .width = inputs,
                              .out = out,
                              .places = row_of(items.columns, out_step),
                              .accumulate = true};
        pass.share_out(cycles_of(pass, step) / 2,
                       [&](Share share) { kernels.multiply_sparse(product, share); });
    };
    const Grid by_sample = row_of(pass.samples, outputs);
    const Grid by_output = row_of(outputs, 1);
    if (step.propagates) {
        std::fill_n(buffers.in_gradient, pass.samples * inputs, 0.0F);
        multiply(by_sample, by_output, buffers.parameters, step.weight_step, buffers.in_gradient,
                 inputs);
    }
    multiply(by_output, by_sample, buffers.in, inputs, buffers.parameter_gradient,
             step.weight_step);
    if (!step.biased) return;
    const float one = 1;
    kernels.multiply(step.layout,
                     {.left = &one,
                      .depth = row_of(pass.samples, 0),
                      .right = gradient,
                      .right_step = outputs,
                      .width = outputs,
                      .out = buffers.parameter_gradient + step.bias_offset(),
                      .accumulate = true},
                     {});
}

}  // namespace fedling::engine
