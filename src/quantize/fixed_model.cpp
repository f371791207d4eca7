#include <fedling/quantize/fixed_model.hpp>

#include <cmath>
#include <utility>

#include <fedling/nn/score.hpp>

#include "c_api/fixed_layers.hpp"

namespace fedling {
namespace {

template <typename Value>
std::vector<std::int16_t> outputs_of(const fedling_fixed_layer& layer, int bits,
                                     std::span<const std::int16_t> inputs) {
    const std::vector<Value> stored(inputs.begin(), inputs.end());
    std::vector<Value> outputs(fixed::values_in(layer.output));
    fixed::run_layer(layer, bits, stored.data(), outputs.data());
    return {outputs.begin(), outputs.end()};
}

}  // namespace

FixedModel::FixedModel(FixedParts parts) : parts_(std::move(parts)) {
    const int bits = std::clamp(parts_.bits, 1, FEDLING_FIXED_MOST_BITS + 1);
    bool fits = fits_inputs(parts_.schema, parts_.input.values());
    for (const FixedLayer& layer : parts_.layers) {
        fedling_fixed_layer& form = layers_.emplace_back(layer.form);
        form.channels = layer.channels.data();
        form.weights = layer.weights.data();
        if (fixed::is_narrow(bits)) {
            form.weights =
                narrow_weights_.emplace_back(layer.weights.begin(), layer.weights.end()).data();
        }
        const auto is_in_range = [bits](int weight) { return fixed::Range(bits).holds(weight); };
        fits = fits && layer.weights.size() == fixed::weight_count(form, bits) &&
               layer.channels.size() == fixed::channel_count(form) &&
               std::ranges::all_of(layer.weights, is_in_range);
    }
    view_ = {.bits = static_cast<std::uint8_t>(bits),
             .fills_missing = !parts_.schema.fills.empty(),
             .inputs = parts_.inputs.data(),
             .input_count = static_cast<std::uint32_t>(parts_.inputs.size()),
             .layers = layers_.data(),
             .layer_count = static_cast<std::uint32_t>(layers_.size())};
    if (!fits || fedling_fixed_check(&view_) != FEDLING_OK ||
        fixed::values_in(layers_[0].input) != parts_.input.values() ||
        !fits_outputs(parts_.schema, output_count())) {
        throw InputError({.cause = "the parts of the fixed-point model do not fit together"});
    }
    describe_outputs();
}

void FixedModel::describe_outputs() {
    const double scale = parts_.layers.back().output_scale;
    const std::int32_t zero = layers_.back().output_zero;
    for (std::uint32_t index = 0; index < output_count(); ++index) {
        const Scaling target = scaling_of(parts_.schema.target_scalings, index);
        steps_.push_back(static_cast<float>(scale / target.factor));
        offsets_.push_back(static_cast<float>(target.offset - zero * scale / target.factor));
    }
    for (const std::string& name : parts_.schema.classes) classes_.push_back(name.c_str());
    const double boundary = parts_.omitted == Activation::sigmoid ? 0 : 0.5;
    view_.threshold = zero + static_cast<std::int32_t>(std::min(boundary / scale, 0x1p16));
    view_.classes = classes_.empty() ? nullptr : classes_.data();
    view_.offsets = offsets_.data();
    view_.steps = steps_.data();
}

std::uint32_t FixedModel::output_count() const noexcept {
    return fixed::values_in(layers_.back().output);
}

void FixedModel::predict_each(
    const Dataset& data, bool with_targets,
    const std::function<void(const Sample&, const std::int16_t*)>& take) const {
    // The engine takes raw rows, and does the scaling itself.
    Schema unscaled = parts_.schema;
    unscaled.feature_scalings.clear();
    unscaled.target_scalings.clear();
    const DatasetSource samples(data, unscaled, parts_.input, with_targets ? output_count() : 0);
    std::vector<float> scratch(parts_.input.values() + output_count());
    std::vector<std::int16_t> outputs(output_count());
    const std::size_t memory_bytes = fedling_fixed_bytes(&view_);
    std::vector<std::uint64_t> memory(memory_bytes / sizeof(std::uint64_t) + 1);
    for (std::uint32_t row = 0; row < samples.size(); ++row) {
        const Sample sample = samples.read(row, scratch);
        if (fedling_fixed_predict_floats(&view_, sample.features.data(), parts_.input.values(),
                                         outputs.data(), output_count(), memory.data(),
                                         memory_bytes) != FEDLING_OK) {
            throw data.error_at(row, "has a value that is not finite", "correct or remove the row");
        }
        take(sample, outputs.data());
    }
}

Predictions FixedModel::predict(const Dataset& data) const {
    Predictions result{data.size(), output_count()};
    if (data.empty()) return result;
    predict_each(data, false, [&](const Sample&, const std::int16_t* outputs) {
        for (std::uint32_t index = 0; index < result.columns; ++index) {
            result.values.push_back(offsets_[index] +
                                    steps_[index] * static_cast<float>(outputs[index]));
        }
    });
    return result;
}

FixedScore FixedModel::evaluate(const Dataset& data) const {
    return score(data, nullptr);
}

FixedScore FixedModel::compare(const Model& original, const Dataset& data) const {
    const Predictions answers = original.predict(data);
    if (answers.columns == output_count()) return score(data, &answers);
    throw InputError({.cause = "the two models have different outputs"});
}

FixedScore FixedModel::score(const Dataset& data, const Predictions* answers) const {
    if (data.empty()) throw InputError({.cause = "there are no rows to evaluate the model on"});
    double correct = 0;
    double squared_error = 0;
    std::size_t row = 0;
    predict_each(data, answers == nullptr, [&](Sample sample, const std::int16_t* outputs) {
        if (answers != nullptr) {
            sample.targets = (*answers)[row++];
            sample.label = predicted_class(sample.targets);
        }
        if (fedling_fixed_class_of(&view_, outputs) == sample.label) ++correct;
        for (std::size_t index = 0; index < sample.targets.size(); ++index) {
            double output = offsets_[index] + 1.0 * steps_[index] * outputs[index];
            if (parts_.omitted == Activation::sigmoid) output = 1 / (1 + std::exp(-output));
            squared_error += (output - sample.targets[index]) * (output - sample.targets[index]);
        }
    });
    if (!classes_.empty()) return {.accuracy = correct / data.size()};
    return {.rmse = std::sqrt(squared_error / data.size() / output_count())};
}

std::vector<std::int16_t> FixedModel::run_layer(std::size_t index,
                                                std::span<const std::int16_t> inputs) const {
    const fixed::Range range(view_.bits);
    if (index >= layers_.size() || inputs.size() != fixed::values_in(layers_[index].input) ||
        !std::ranges::all_of(inputs, [range](int value) { return range.holds(value); })) {
        throw InputError({.cause = "these are not inputs for that layer"});
    }
    return fixed::is_narrow(view_.bits)
               ? outputs_of<std::int8_t>(layers_[index], view_.bits, inputs)
               : outputs_of<std::int16_t>(layers_[index], view_.bits, inputs);
}

}  // namespace fedling
