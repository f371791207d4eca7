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

Values dense(std::size_t units, const Values& input, const double* weights) {
    Values output(units);
    for (std::size_t unit = 0; unit < units; ++unit) {
        for (std::size_t index = 0; index < input.size(); ++index) {
            output[unit] += input[index] * weights[index * units + unit];
        }
    }
    return output;
}

void add_biases(const double* biases, std::size_t count, Values& values) {
    for (std::size_t index = 0; count > 0 && index < values.size(); ++index) {
        values[index] += biases[index % count];
    }
}

Values embed(const Layer& layer, const Values& indices, const double* table) {
    Values output;
    for (const double index : indices) {
        const double* const row = table + static_cast<std::size_t>(index) * layer.units;
        output.insert(output.end(), row, row + layer.units);
    }
    return output;
}

Values recur(const Layer& layer, std::size_t channels, const Values& input, const double* weights) {
    const auto sigmoid = [](double value) { return 1 / (1 + std::exp(-value)); };
    const std::size_t units = layer.units;
    Values hidden(units);
    Values cells(units);
    Values sequence;
    for (const double* step = input.data(); step != input.data() + input.size(); step += channels) {
        Values joined(step, step + channels);
        joined.insert(joined.end(), hidden.begin(), hidden.end());
        Values gates = dense(4 * units, joined, weights);
        if (layer.bias) add_biases(weights + joined.size() * gates.size(), gates.size(), gates);
        for (std::size_t unit = 0; unit < units; ++unit) {
            cells[unit] = sigmoid(gates[units + unit]) * cells[unit] +
                          sigmoid(gates[unit]) * std::tanh(gates[2 * units + unit]);
            hidden[unit] = sigmoid(gates[3 * units + unit]) * std::tanh(cells[unit]);
        }
        sequence.insert(sequence.end(), hidden.begin(), hidden.end());
    }
    return layer.return_sequences ? sequence : hidden;
}

Values channel_means(const Values& values, std::size_t channels) {
    Values means(channels);
    const double share = static_cast<double>(channels) / static_cast<double>(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
        means[index % channels] += share * values[index];
    }
    return means;
}

void normalize(const Layer& layer, std::size_t channels, const double* parameters, bool training,
               std::vector<Values>& batch) {
    Values means(parameters + 2 * channels, parameters + 3 * channels);
    Values variances(parameters + 3 * channels, parameters + 4 * channels);
    if (training && !layer.frozen) {
        Values all;
        for (const Values& sample : batch) all.insert(all.end(), sample.begin(), sample.end());
        means = channel_means(all, channels);
        for (std::size_t index = 0; index < all.size(); ++index) {
            all[index] = std::pow(all[index] - means[index % channels], 2);
        }
        variances = channel_means(all, channels);
    }
    for (Values& sample : batch) {
        for (std::size_t index = 0; index < sample.size(); ++index) {
            const std::size_t channel = index % channels;
            sample[index] = (sample[index] - means[channel]) * parameters[channel] /
                            std::sqrt(variances[channel] + layer.epsilon);
        }
    }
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
    return is_max_pool(layer.type) ? most : sum / static_cast<double>(taps.size());
}

Values slide(const Layer& layer, Shape shape, Shape output_shape, const Values& input,
             const double* weights) {
    const std::size_t channels = shape.sizes[2];
    const std::size_t depth = output_shape.sizes[2];
    Values output;
    for (std::size_t position = 0; position < output_shape.values() / depth; ++position) {
        const std::vector<Tap> taps = taps_inside(layer, shape, output_shape, position);
        for (std::size_t channel = 0; channel < depth; ++channel) {
            output.push_back(is_convolution(layer.type)
                                 ? convolve(layer, taps, input, channels, weights + channel)
                                 : pool(layer, taps, &input[channel], channels));
        }
    }
    return output;
}

Shape as_image(Shape shape) {
    return shape.rank == 3 ? shape : Shape{1, shape.sizes[0], shape.sizes[1]};
}

/// Without the biases, except for an LSTM's.
Values transform(const Layer& layer, Shape input, Shape output, const Values& values,
                 const double* weights) {
    if (is_convolution(layer.type) || is_pool(layer.type)) {
        return slide(layer, as_image(input), as_image(output), values, weights);
    }
    switch (layer.type) {
        case LayerType::dense: return dense(layer.units, values, weights);
        case LayerType::embedding: return embed(layer, values, weights);
        case LayerType::lstm: return recur(layer, input.sizes[1], values, weights);
        case LayerType::global_average_pool1d:
        case LayerType::global_average_pool2d: return channel_means(values, output.values());
        default: return values;
    }
}

}  // namespace

std::vector<Values> predict(const Architecture& architecture, const Values& parameters,
                            std::span<const float> features, bool training) {
    Shape shape = architecture.input;
    std::vector<Values> batch;
    for (; !features.empty(); features = features.subspan(shape.values())) {
        batch.emplace_back(features.begin(), features.begin() + shape.values());
    }
    const double* weights = parameters.data();
    for (const Layer& layer : architecture.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        if (layer.type == LayerType::batch_norm) {
            normalize(layer, sizes.weights, weights, training, batch);
        }
        for (Values& values : batch) {
            values = transform(layer, shape, sizes.output, values, weights);
            if (layer.type != LayerType::lstm) {
                add_biases(weights + sizes.weights, sizes.biases, values);
            }
            activate(layer.activation, values);
        }
        weights += sizes.parameters();
        shape = sizes.output;
    }
    return batch;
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
