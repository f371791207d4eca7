// The steps that are one kernel, or little more.

#include <algorithm>

#include <fedling/spec/random.hpp>

#include "nn/pass.hpp"

namespace fedling::engine {
namespace {

using Kind = Step::Kind;

/// Calls `body(in, out)` with the offsets of each group's input and output.
template <typename Body>
void for_each_group(const Pass& pass, const Step& step, const Body& body) noexcept {
    const Batch input = pass.batch(step.layout, step.input);
    const Batch output = pass.batch(step.layout, step.output);
    for (std::size_t group = 0; group < input.groups; ++group) {
        body(group * input.group_floats(), group * output.group_floats());
    }
}

std::size_t pixel_floats(const Pass& pass, const Step& step) noexcept {
    return std::size_t{step.input.channels} * pass.batch(step.layout, step.input).unit;
}

Pooling pooling_of(const Pass& pass, const Step& step) noexcept {
    return {step.input.rows,          step.input.columns, step.output.rows, step.output.columns,
            pixel_floats(pass, step), step.window,        step.stride,      step.padding};
}

/// Calls `body(in, out, floats)` for each row of the input and its place in the padded output.
template <typename Body>
void for_each_padded_row(const Pass& pass, const Step& step, const Body& body) noexcept {
    const std::size_t pixel = pixel_floats(pass, step);
    const std::size_t in_row = step.input.columns * pixel;
    const std::size_t out_row = step.output.columns * pixel;
    const std::size_t corner = step.padding.height * out_row + step.padding.width * pixel;
    for_each_group(pass, step, [&](std::size_t in, std::size_t out) {
        for (std::size_t row = 0; row < step.input.rows; ++row) {
            body(in + row * in_row, out + corner + row * out_row, in_row);
        }
    });
}

Lookup lookup_of(const Pass& pass, const Step& step, const float* indices) noexcept {
    return {indices, std::size_t{pass.samples} * step.input.columns, step.input.channels,
            step.output.channels};
}

Layout other_than(Layout layout) noexcept {
    return layout == Layout::across_samples ? Layout::across_outputs : Layout::across_samples;
}

void drop(const Pass& pass, const Step& step, const float* in, float* out) noexcept {
    const Dropout dropout{.key = static_cast<std::uint32_t>(derive_seed(pass.seed, step.stream)),
                          .first_sample = pass.first_sample,
                          .rate = step.rate};
    pass.kernels.dropout(pass.batch(step.layout, step.input), dropout, in, out);
}

}  // namespace

void change_layout(const Pass& pass, const Image& image, Layout wanted, const float* in,
                   float* out) noexcept {
    const Batch grouped = pass.batch(Layout::across_samples, image);
    const std::size_t lanes = grouped.unit;
    for (std::size_t first = 0; first < pass.samples; first += lanes) {
        const std::size_t samples = std::min<std::size_t>(lanes, pass.samples - first);
        if (wanted == Layout::across_samples) {
            if (samples < lanes) std::fill_n(out, grouped.group_floats(), 0.0F);
            pass.kernels.transpose(in, grouped.values, out, lanes, samples, grouped.values);
        } else {
            pass.kernels.transpose(in, lanes, out, grouped.values, grouped.values, samples);
        }
        in += grouped.group_floats();
        out += grouped.group_floats();
    }
}

void forward_simple(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    const Kernels& kernels = pass.kernels;
    switch (step.kind) {
        case Kind::max_pool:
            return for_each_group(pass, step, [&](std::size_t in, std::size_t out) {
                kernels.max_pool(pooling_of(pass, step), buffers.in + in, buffers.out + out,
                                 buffers.memo == nullptr ? nullptr : buffers.memo + out);
            });
        case Kind::average_pool:
            return for_each_group(pass, step, [&](std::size_t in, std::size_t out) {
                kernels.average_pool(pooling_of(pass, step), buffers.in + in, buffers.out + out);
            });
        case Kind::pad:
            std::fill_n(buffers.out, pass.batch(step.layout, step.output).floats(), 0.0F);
            return for_each_padded_row(pass, step,
                                       [&](std::size_t in, std::size_t out, std::size_t floats) {
                                           std::copy_n(buffers.in + in, floats, buffers.out + out);
                                       });
        case Kind::dropout: return drop(pass, step, buffers.in, buffers.out);
        case Kind::softmax:
            return kernels.softmax(pass.batch(step.layout, step.input), buffers.in, buffers.out);
        case Kind::change_layout:
            return change_layout(pass, step.input, step.layout, buffers.in, buffers.out);
        case Kind::activate: {
            const std::size_t floats = pass.batch(step.layout, step.input).floats();
            if (step.activation != Activation::linear) {
                return kernels.activate(step.activation, buffers.in, buffers.out, floats);
            }
            std::copy_n(buffers.in, floats, buffers.out);
            return;
        }
        case Kind::embedding:
            return kernels.gather_rows(lookup_of(pass, step, buffers.in), buffers.parameters,
                                       buffers.out);
        default: FEDLING_ASSERT(false);
    }
}

void backward_simple(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    const Kernels& kernels = pass.kernels;
    float* const from = buffers.out_gradient;
    float* const to = buffers.in_gradient;
    switch (step.kind) {
        case Kind::max_pool:
            return for_each_group(pass, step, [&](std::size_t in, std::size_t out) {
                kernels.max_unpool(pooling_of(pass, step), from + out, buffers.memo + out, to + in);
            });
        case Kind::average_pool:
            return for_each_group(pass, step, [&](std::size_t in, std::size_t out) {
                kernels.average_unpool(pooling_of(pass, step), from + out, to + in);
            });
        case Kind::pad:
            return for_each_padded_row(pass, step,
                                       [&](std::size_t in, std::size_t out, std::size_t floats) {
                                           std::copy_n(from + out, floats, to + in);
                                       });
        case Kind::dropout: return drop(pass, step, from, to);
        case Kind::softmax: {
            const Batch batch = pass.batch(step.layout, step.input);
            std::copy_n(from, batch.floats(), to);
            return kernels.softmax_backward(batch, buffers.out, to);
        }
        case Kind::change_layout:
            return change_layout(pass, step.input, other_than(step.layout), from, to);
        case Kind::activate: {
            const std::size_t floats = pass.batch(step.layout, step.input).floats();
            std::copy_n(from, floats, to);
            return pass.activate_backward(step, buffers.out, to, floats);
        }
        case Kind::embedding:
            return kernels.add_to_rows(lookup_of(pass, step, buffers.in), from,
                                       buffers.parameter_gradient);
        default: FEDLING_ASSERT(false);
    }
}

}  // namespace fedling::engine
