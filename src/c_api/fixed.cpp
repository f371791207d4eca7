#include <fedling/c_api/fixed.h>

#include <span>

#include <fedling/spec/architecture.hpp>
#include <fedling/spec/limits.hpp>

#include "c_api/fixed_layers.hpp"
#include "c_api/memory.hpp"

using namespace fedling;
using namespace fedling::fixed;

namespace {

std::span<const fedling_fixed_layer> layers_of(const fedling_fixed_model& model) noexcept {
    return {model.layers, model.layer_count};
}

bool is_within_limits(const std::uint32_t (&shape)[3]) noexcept {
    const std::uint32_t values = Shape(shape[0], shape[1], shape[2]).values();
    return values > 0 && values <= limits::layer_values;
}

/// Whether each position of the window has a tap inside the input.
bool window_fits(const fedling_fixed_layer& layer, int axis) noexcept {
    const std::uint64_t last_start = std::uint64_t{layer.output[axis] - 1} * layer.stride[axis];
    return layer.padding[axis] < layer.window[axis] &&
           last_start < std::uint64_t{layer.input[axis]} + layer.padding[axis];
}

bool has_sound_shape(const fedling_fixed_layer& layer) noexcept {
    if (layer.type > FEDLING_FIXED_TABLE || !is_within_limits(layer.input) ||
        !is_within_limits(layer.output) || !window_fits(layer, 0) || !window_fits(layer, 1)) {
        return false;
    }
    const std::uint64_t taps = Shape(layer.window[0], layer.window[1]).values();
    if (layer.type <= FEDLING_FIXED_DENSE) {
        const std::uint64_t pairs = Shape(layer.input[2], layer.output[2]).values();
        return taps * pairs <= limits::parameters;
    }
    // So few that an average's sum, times its window's size, stays within 64 bits.
    constexpr std::uint64_t most_pooled = 1U << 23;
    const bool pools =
        layer.type == FEDLING_FIXED_MAX_POOL || layer.type == FEDLING_FIXED_AVERAGE_POOL;
    return layer.output[2] == layer.input[2] && taps <= (pools ? most_pooled : 1);
}

bool has_sound_values(const fedling_fixed_layer& layer, int bits) noexcept {
    const Range range(bits);
    const std::uint32_t weights = weight_count(layer, bits);
    const std::uint32_t channels = channel_count(layer);
    if ((weights > 0 && layer.weights == nullptr) || (channels > 0 && layer.channels == nullptr) ||
        !range.holds(layer.input_zero) || !range.holds(layer.output_zero) ||
        !range.holds(layer.lowest) || layer.sum_bits > most_sum_bits(bits)) {
        return false;
    }
    for (std::uint32_t index = 0; index < weights; ++index) {
        if (!range.holds(weight_at(layer, bits, index))) return false;
    }
    const auto is_sound = [](const fedling_fixed_channel& channel) {
        constexpr std::int64_t most = std::int64_t{1} << most_sum_bits(FEDLING_FIXED_MOST_BITS);
        return channel.shift >= 1 && channel.shift <= most_shift && channel.bias > -most &&
               channel.bias < most;
    };
    return std::ranges::all_of(std::span(layer.channels, channels), is_sound) &&
           proven_sum_bits(layer, bits) <= layer.sum_bits;
}

/// Each layer reads from one end of the memory, and writes to the other.
std::uint32_t working_values(const fedling_fixed_model& model) noexcept {
    std::uint32_t most = 0;
    for (const fedling_fixed_layer& layer : layers_of(model)) {
        most = std::max(most, values_in(layer.input) + values_in(layer.output));
    }
    return most;
}

template <typename Value>
fedling_status predict_as(const fedling_fixed_model& model, const auto& input_at,
                          std::span<std::int16_t> outputs, c_api::Memory memory) noexcept {
    const std::span<Value> values = memory.take<Value>(working_values(model));
    if (!memory.fits()) return FEDLING_OUT_OF_MEMORY;
    for (std::uint32_t index = 0; index < values_in(model.layers[0].input); ++index) {
        const std::optional<std::int16_t> input = input_at(index);
        if (!input) return FEDLING_BAD_DATA;
        values[index] = static_cast<Value>(*input);
    }
    Value* input = values.data();
    for (const fedling_fixed_layer& layer : layers_of(model)) {
        Value* const output =
            input == values.data() ? values.last(values_in(layer.output)).data() : values.data();
        run_layer(layer, model.bits, input, output);
        input = output;
    }
    std::copy_n(input, outputs.size(), outputs.begin());
    return FEDLING_OK;
}

fedling_status predict(const fedling_fixed_model* model, const void* features,
                       std::uint32_t feature_count, const auto& input_at,
                       std::span<std::int16_t> outputs, c_api::Memory memory) noexcept {
    if (model == nullptr || features == nullptr || outputs.data() == nullptr ||
        !memory.is_usable()) {
        return FEDLING_BAD_ARGUMENT;
    }
    if (feature_count != values_in(layers_of(*model).front().input) ||
        outputs.size() != values_in(layers_of(*model).back().output)) {
        return FEDLING_DATA_MISMATCH;
    }
    return is_narrow(model->bits) ? predict_as<std::int8_t>(*model, input_at, outputs, memory)
                                  : predict_as<std::int16_t>(*model, input_at, outputs, memory);
}

}  // namespace

fedling_status fedling_fixed_check(const fedling_fixed_model* model) {
    if (model == nullptr) return FEDLING_BAD_ARGUMENT;
    if (model->bits < FEDLING_FIXED_FEWEST_BITS || model->bits > FEDLING_FIXED_MOST_BITS ||
        model->layers == nullptr || model->layer_count == 0 || model->inputs == nullptr) {
        return FEDLING_BAD_MODEL;
    }
    std::uint32_t values = values_in(model->layers[0].input);
    if (model->input_count != 1 && model->input_count != values) return FEDLING_BAD_MODEL;
    for (const fedling_fixed_layer& layer : layers_of(*model)) {
        if (!has_sound_shape(layer) || values_in(layer.input) != values ||
            !has_sound_values(layer, model->bits)) {
            return FEDLING_BAD_MODEL;
        }
        values = values_in(layer.output);
    }
    for (const fedling_fixed_input& input : std::span(model->inputs, model->input_count)) {
        if (input.offset <= -largest_input_offset || input.offset >= largest_input_offset ||
            !Range(model->bits).holds(input.missing)) {
            return FEDLING_BAD_MODEL;
        }
    }
    return FEDLING_OK;
}

size_t fedling_fixed_bytes(const fedling_fixed_model* model) {
    if (model == nullptr) return 0;
    return working_values(*model) * (is_narrow(model->bits) ? 1 : sizeof(std::int16_t));
}

fedling_status fedling_fixed_predict(const fedling_fixed_model* model, const int32_t* features,
                                     uint32_t feature_count, int16_t* outputs,
                                     uint32_t output_count, void* memory, size_t memory_bytes) {
    const auto input_at = [&](std::uint32_t index) {
        const fedling_fixed_input& input = model->inputs[model->input_count == 1 ? 0 : index];
        return input_of(input, Range(model->bits), features[index], 0);
    };
    return predict(model, features, feature_count, input_at, {outputs, output_count},
                   {memory, memory_bytes});
}

fedling_status fedling_fixed_predict_floats(const fedling_fixed_model* model, const float* features,
                                            uint32_t feature_count, int16_t* outputs,
                                            uint32_t output_count, void* memory,
                                            size_t memory_bytes) {
    const auto input_at = [&](std::uint32_t index) {
        return input_of(*model, index, features[index]);
    };
    return predict(model, features, feature_count, input_at, {outputs, output_count},
                   {memory, memory_bytes});
}

uint32_t fedling_fixed_class_of(const fedling_fixed_model* model, const int16_t* outputs) {
    const std::uint32_t count = values_in(layers_of(*model).back().output);
    if (count == 1) return outputs[0] > model->threshold ? 1 : 0;
    return static_cast<std::uint32_t>(std::max_element(outputs, outputs + count) - outputs);
}
