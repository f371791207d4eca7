#include <fmt/core.h>

#include <fedling/quantize/fixed_model.hpp>

#include "c_api/fixed_layers.hpp"
#include "runtime/c_writer.hpp"

namespace fedling {
namespace {

std::string braced(std::span<const std::uint32_t> sizes) {
    std::string text;
    for (const std::uint32_t size : sizes)
        text += (text.empty() ? "{" : ", ") + std::to_string(size);
    return text + '}';
}

std::string c_layer(CWriter& writer, const FixedLayer& layer, std::size_t number, int bits) {
    const std::string weights =
        writer.array(fixed::is_narrow(bits) ? "int8_t" : "int16_t",
                     fmt::format("weights{}", number), layer.weights.size(),
                     [&](std::size_t index) { return std::to_string(layer.weights[index]); });
    const std::string channels = writer.array(
        "fedling_fixed_channel", fmt::format("channels{}", number), layer.channels.size(),
        [&](std::size_t index) {
            const fedling_fixed_channel& channel = layer.channels[index];
            return fmt::format("{{{}, {}, {}}}", channel.bias, channel.multiplier, channel.shift);
        });
    const fedling_fixed_layer& form = layer.form;
    return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}", form.type,
                       form.sum_bits, braced(form.input), braced(form.output), braced(form.window),
                       braced(form.stride), braced(form.padding), form.input_zero, form.output_zero,
                       form.lowest, weights, channels);
}

}  // namespace

std::string c_header(const FixedModel& model, std::string_view name) {
    const FixedParts& parts = model.parts();
    const fedling_fixed_model& view = model.view();
    CWriter writer(name, fmt::format("A model in {}-bit fixed point.", parts.bits));
    writer.constant("input_count", parts.input.values());
    writer.constant("output_count", model.output_count());
    writer.constant("memory_bytes", fedling_fixed_bytes(&view));
    std::vector<std::string> layers;
    layers.reserve(parts.layers.size());
    for (const FixedLayer& layer : parts.layers) {
        layers.push_back(c_layer(writer, layer, layers.size(), parts.bits));
    }
    const auto c_input = [&](std::size_t index) {
        const fedling_fixed_input& input = parts.inputs[index];
        return fmt::format("{{{}, {}, {}, {}}}", input.offset, input.multiplier, input.exponent,
                           input.missing);
    };
    const auto floats = [&](std::string_view suffix, const float* values) {
        return writer.array("float", suffix, model.output_count(),
                            [&](std::size_t index) { return c_float(values[index]); });
    };
    return writer.finish(
        "fedling_fixed_model",
        {fmt::format("{}, {}", parts.bits, view.fills_missing),
         writer.array("fedling_fixed_input", "inputs", parts.inputs.size(), c_input),
         std::to_string(parts.inputs.size()),
         writer.array("fedling_fixed_layer", "layers", layers.size(),
                      [&](std::size_t index) { return layers[index]; }),
         std::to_string(layers.size()), writer.strings("classes", parts.schema.classes),
         std::to_string(view.threshold), floats("offsets", view.offsets),
         floats("steps", view.steps)});
}

}  // namespace fedling
