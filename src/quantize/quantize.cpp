// From calibrated blocks to integers.

#include <cmath>

#include <fmt/core.h>

#include <fedling/spec/random.hpp>

#include "quantize/tuning.hpp"

namespace fedling {
namespace fixed {
namespace {

/// The channel whose multiplier and shift come nearest to `ratio`.
fedling_fixed_channel channel_of(double bias, double ratio) {
    constexpr int multiplier_bits = 16;
    int exponent = 0;
    std::frexp(ratio, &exponent);
    const int shift = std::clamp(multiplier_bits - exponent, 1, most_shift);
    const double multiplier = std::min<double>(std::round(std::ldexp(ratio, shift)), UINT16_MAX);
    return {std::llround(std::clamp(bias, -0x1p60, 0x1p60)), static_cast<std::uint16_t>(multiplier),
            static_cast<std::uint8_t>(shift)};
}

double activated(Activation activation, double value) {
    if (activation == Activation::sigmoid) return 1 / (1 + std::exp(-value));
    return activation == Activation::tanh ? std::tanh(value) : std::max(value, 0.0);
}

FixedLayer layer_of(const Block& block, const Grid& input, int bits) {
    const Grid& output = block.output;
    FixedLayer layer{.form = block.form,
                     .source = block.source,
                     .input_scale = input.scale,
                     .output_scale = output.scale};
    fedling_fixed_layer& form = layer.form;
    form.input_zero = static_cast<std::int16_t>(input.zero);
    form.output_zero = static_cast<std::int16_t>(output.zero);
    form.lowest = static_cast<std::int16_t>(
        block.layer.activation == Activation::relu ? output.zero : output.range.lowest);
    if (form.type == FEDLING_FIXED_TABLE) {
        for (std::int32_t value = input.range.lowest; value <= input.range.highest; ++value) {
            layer.weights.push_back(
                output.value_of(activated(block.layer.activation, input.number_of(value))));
        }
    } else if (form.type == FEDLING_FIXED_AVERAGE_POOL) {
        layer.channels = {channel_of(0, input.scale / term_count(form) / output.scale)};
    }
    for (std::size_t channel = 0; channel < block.weight_grids.size(); ++channel) {
        const Grid& grid = block.weight_grids[channel];
        for (const float weight : block.weights_of(channel)) {
            layer.weights.push_back(grid.value_of(weight));
        }
        const double sum_scale = input.scale * grid.scale;
        const float bias = block.parameters[block.weight_count() + channel];
        layer.channels.push_back(channel_of(bias / sum_scale, sum_scale / output.scale));
        layer.weight_scales.push_back(grid.scale);
    }

    const std::vector<std::int8_t> narrow(layer.weights.begin(), layer.weights.end());
    fedling_fixed_layer whole = form;
    whole.weights =
        is_narrow(bits) ? static_cast<const void*>(narrow.data()) : layer.weights.data();
    whole.channels = layer.channels.data();
    form.sum_bits = static_cast<std::uint8_t>(proven_sum_bits(whole, bits));
    if (form.sum_bits <= most_sum_bits(bits)) return layer;
    throw InputError({.place = fmt::format("model.layers[{}]", block.source),
                      .cause = fmt::format("its sums could need {} bits, and the limit is {}",
                                           form.sum_bits, most_sum_bits(bits)),
                      .fix = "use fewer bits, or give the layer fewer inputs"});
}

std::vector<fedling_fixed_input> inputs_of(const Schema& schema, const Grid& grid) {
    constexpr int multiplier_bits = 30;
    std::vector<fedling_fixed_input> inputs;
    const std::size_t count =
        std::max({schema.feature_scalings.size(), schema.fills.size(), std::size_t{1}});
    for (std::size_t index = 0; index < count; ++index) {
        const Scaling scaling = scaling_of(schema.feature_scalings, index);
        int exponent = 0;
        const double fraction = std::frexp(scaling.factor / grid.scale, &exponent);
        const double multiplier = std::round(std::ldexp(fraction, multiplier_bits));
        exponent += input_fraction_bits - multiplier_bits;
        const double offset = std::ldexp(grid.zero + 0.5, input_fraction_bits) -
                              std::ldexp(scaling.offset * multiplier, exponent);
        if (std::abs(offset) >= static_cast<double>(largest_input_offset)) {
            throw InputError({.cause = fmt::format("feature {} varies too little for its size, {}",
                                                   index + 1, scaling.offset),
                              .fix = "list its column in data.ignore, and train the model again"});
        }
        const float fill = schema.fills.empty() ? 0 : scaling.apply(schema.fills[index]);
        inputs.push_back({std::llround(offset), static_cast<std::int32_t>(multiplier),
                          static_cast<std::int16_t>(exponent), grid.value_of(fill)});
    }
    return inputs;
}

/// Two of the samples, and two of noise, which reach the saturation that real rows seldom do.
std::vector<std::vector<std::int16_t>> test_inputs_of(const SampleSource& samples,
                                                      std::uint32_t inputs, std::uint32_t outputs,
                                                      const Grid& grid) {
    std::vector<std::vector<std::int16_t>> vectors(4);
    std::vector<float> scratch(inputs + outputs);
    for (std::uint32_t index = 0; index < 2; ++index) {
        for (const float feature : samples.read(index * samples.size() / 2, scratch).features) {
            vectors[index].push_back(grid.value_of(feature));
        }
    }
    const Range range = grid.range;
    Random random(1);
    for (std::uint32_t index = 0; index < inputs; ++index) {
        const std::int64_t above_lowest = random.below(range.highest - range.lowest + 1);
        vectors[2].push_back(range.saturate(range.lowest + above_lowest));
        vectors[3].push_back(range.saturate(random.below(2) == 0 ? range.lowest : range.highest));
    }
    return vectors;
}

}  // namespace
}  // namespace fixed

FixedModel quantize(const Model& model, const Dataset& training_rows,
                    const QuantizeOptions& options) {
    using namespace fixed;
    const int bits = options.bits;
    if (bits < FEDLING_FIXED_FEWEST_BITS || bits > FEDLING_FIXED_MOST_BITS) {
        throw InputError(
            {.cause = fmt::format("fixed point cannot have {} bits", bits), .fix = "use 2 to 16"});
    }
    Blocks blocks = blocks_of(model.contents());
    if (training_rows.empty()) throw InputError({.cause = "there are no rows to calibrate on"});
    const bool tunes = options.fine_tuning.epochs > 0;
    const Shape input = blocks.input_shape;
    const std::uint32_t outputs = values_in(blocks.list.back().form.output);
    const DatasetSource samples(training_rows, model.schema(), input, tunes ? outputs : 0);
    calibrate(blocks, samples, bits);
    if (tunes) {
        check_targets(training_rows, model.contents().loss);
        fine_tune(blocks, samples, model.contents().loss, options);
    }

    FixedParts parts{.bits = bits,
                     .input = input,
                     .schema = model.schema(),
                     .inputs = inputs_of(model.schema(), blocks.input),
                     .omitted = blocks.omitted,
                     .test_inputs = test_inputs_of(samples, input.values(), outputs, blocks.input)};
    for (std::size_t index = 0; index < blocks.list.size(); ++index) {
        parts.layers.push_back(layer_of(blocks.list[index], blocks.input_of(index), bits));
    }
    return FixedModel(std::move(parts));
}

}  // namespace fedling
