#include "nn/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace fedling::reference {
namespace {

double sum_of(const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

void activate(Activation activation, Values& values) {
    for (double& value : values) {
        if (activation == Activation::relu) value = std::max(value, 0.0);
        if (activation == Activation::sigmoid) value = 1 / (1 + std::exp(-value));
        if (activation == Activation::tanh) value = std::tanh(value);
        if (activation == Activation::softmax) value = std::exp(value);
    }
    if (activation != Activation::softmax) return;
    const double total = sum_of(values);
    for (double& value : values) value /= total;
}

Values dense(const Layer& layer, const Values& input, const double* weights) {
    Values output(layer.units);
    for (std::size_t unit = 0; unit < layer.units; ++unit) {
        for (std::size_t index = 0; index < input.size(); ++index) {
            output[unit] += input[index] * weights[index * layer.units + unit];
        }
    }
    return output;
}

/// A pixel of the input under a window, and its number within the window.
struct Tap {
    std::size_t pixel, number;
};

std::vector<Tap> taps_inside(const Layer& layer, Shape input, Shape output, std::size_t position) {
    const auto start = [&](int axis, std::size_t index, long window, long stride) {
        const long overhang = (output.sizes.at(axis) - 1L) * stride + window - input.sizes.at(axis);
        return static_cast<long>(index) * stride - std::max(overhang, 0L) / 2;
    };
    const long top = start(0, position / output.sizes[1], layer.window.height, layer.stride.height);
    const long left = start(1, position % output.sizes[1], layer.window.width, layer.stride.width);
    std::vector<Tap> taps;
    std::size_t number = 0;
    for (long y = top; y < top + layer.window.height; ++y) {
        for (long x = left; x < left + layer.window.width; ++x, ++number) {
            if (y < 0 || x < 0 || std::cmp_greater_equal(y, input.sizes[0]) ||
                std::cmp_greater_equal(x, input.sizes[1]))
                continue;
            taps.push_back({static_cast<std::size_t>(y * input.sizes[1] + x), number});
        }
    }
    return taps;
}

double convolve(const Layer& layer, const std::vector<Tap>& taps, const Values& input,
                std::size_t channels, const double* filter) {
    double sum = 0;
    for (const Tap tap : taps) {
        for (std::size_t channel = 0; channel < channels; ++channel) {
            sum += input[tap.pixel * channels + channel] *
                   filter[(tap.number * channels + channel) * layer.units];
        }
    }
    return sum;
}

double pool(const Layer& layer, const std::vector<Tap>& taps, const double* channel,
            std::size_t channels) {
    double sum = 0;
    double most = -HUGE_VAL;
    for (const Tap tap : taps) {
        sum += channel[tap.pixel * channels];
        most = std::max(most, channel[tap.pixel * channels]);
    }
    return layer.type == LayerType::max_pool2d ? most : sum / static_cast<double>(taps.size());
}

Values slide(const Layer& layer, Shape shape, Shape output_shape, const Values& input,
             const double* weights) {
    const std::size_t channels = shape.sizes[2];
    const std::size_t depth = output_shape.sizes[2];
    Values output;
    for (std::size_t position = 0; position < output_shape.values() / depth; ++position) {
        const std::vector<Tap> taps = taps_inside(layer, shape, output_shape, position);
        for (std::size_t channel = 0; channel < depth; ++channel) {
            output.push_back(layer.type == LayerType::conv2d
                                 ? convolve(layer, taps, input, channels, weights + channel)
                                 : pool(layer, taps, &input[channel], channels));
        }
    }
    return output;
}

}  // namespace

Values predict(const Architecture& architecture, const Values& parameters,
               std::span<const float> features) {
    Values values(features.begin(), features.end());
    Shape shape = architecture.input;
    const double* weights = parameters.data();
    for (const Layer& layer : architecture.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        if (layer.type == LayerType::dense) {
            values = dense(layer, values, weights);
        } else if (layer.type != LayerType::flatten && layer.type != LayerType::dropout) {
            values = slide(layer, shape, sizes.output, values, weights);
        }
        for (std::size_t index = 0; sizes.biases > 0 && index < values.size(); ++index) {
            values[index] += weights[sizes.weights + index % sizes.biases];
        }
        activate(layer.activation, values);
        weights += sizes.weights + sizes.biases;
        shape = sizes.output;
    }
    return values;
}

double loss(Loss kind, const Values& outputs, std::span<const float> targets) {
    double total = 0;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const double y = outputs[index];
        const double t = targets[index];
        if (kind == Loss::mean_squared_error) total += (y - t) * (y - t);
        if (kind != Loss::mean_squared_error) total -= t * std::log(y);
        if (kind == Loss::binary_cross_entropy) total -= (1 - t) * std::log(1 - y);
    }
    return kind == Loss::cross_entropy ? total : total / static_cast<double>(outputs.size());
}

}  // namespace fedling::reference
