#include <fedling/spec/binary.hpp>

#include <fedling/spec/fields.hpp>

namespace fedling {
namespace {

// Each form lists its fields once, for writing and for reading alike.

void shape_fields(auto& shape, auto visit) noexcept {
    visit(shape.rank, shape.sizes[0], shape.sizes[1], shape.sizes[2]);
}

void layer_fields(auto& layer, auto visit) noexcept {
    visit(layer.type, layer.activation, layer.padding, layer.initializer, layer.bias, layer.frozen,
          layer.return_sequences, layer.units, layer.window.height, layer.window.width,
          layer.stride.height, layer.stride.width, layer.rate, layer.epsilon, layer.vocabulary);
}

void settings_fields(auto& settings, auto visit) noexcept {
    visit(settings.loss, settings.optimizer, settings.balances_classes, settings.learning_rate,
          settings.batch_size, settings.momentum, settings.weight_decay, settings.beta1,
          settings.beta2, settings.epsilon, settings.proximal);
}

}  // namespace

void encode(ByteWriter& writer, const Shape& shape) noexcept {
    shape_fields(shape, WriteFields{writer});
}

void encode(ByteWriter& writer, const Layer& layer) noexcept {
    layer_fields(layer, WriteFields{writer});
}

void encode(ByteWriter& writer, const TrainingSettings& settings) noexcept {
    settings_fields(settings, WriteFields{writer});
}

void decode(ByteReader& reader, Shape& shape) noexcept {
    shape_fields(shape, ReadFields{reader});
}

void decode(ByteReader& reader, Layer& layer) noexcept {
    layer_fields(layer, ReadFields{reader});
}

void decode(ByteReader& reader, TrainingSettings& settings) noexcept {
    settings_fields(settings, ReadFields{reader});
}

}  // namespace fedling
