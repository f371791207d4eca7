#include "c_api/model.hpp"

#include <cstddef>

namespace fedling::c_api {

// Layers are used where they lie, which may be in flash, so the two structures must be one.
static_assert(sizeof(fedling_layer) == sizeof(Layer) &&
              offsetof(fedling_layer, return_sequences) == offsetof(Layer, return_sequences) &&
              offsetof(fedling_layer, units) == offsetof(Layer, units) &&
              offsetof(fedling_layer, window) == offsetof(Layer, window) &&
              offsetof(fedling_layer, stride) == offsetof(Layer, stride) &&
              offsetof(fedling_layer, vocabulary) == offsetof(Layer, vocabulary));
static_assert(LayerType{FEDLING_LAYER_ACTIVATION} == LayerType::activation &&
              Activation{FEDLING_SOFTMAX} == Activation::softmax &&
              Initializer{FEDLING_HE_NORMAL} == Initializer::he_normal &&
              Loss{FEDLING_MEAN_SQUARED_ERROR} == Loss::mean_squared_error &&
              Optimizer{FEDLING_ADAM} == Optimizer::adam);

Architecture architecture_of(const fedling_model& model) noexcept {
    const auto& input = model.input;
    const Shape shape = input[2] != 0   ? Shape(input[0], input[1], input[2])
                        : input[1] != 0 ? Shape(input[0], input[1])
                                        : Shape(input[0]);
    const std::size_t count = model.layers == nullptr ? 0 : model.layer_count;
    return {shape, {reinterpret_cast<const Layer*>(model.layers), count}};
}

fedling_model model_of(const Architecture& architecture, const float* parameters,
                       Bytes schema) noexcept {
    fedling_model model{
        .layers = reinterpret_cast<const fedling_layer*>(architecture.layers.data()),
        .layer_count = static_cast<std::uint32_t>(architecture.layers.size()),
        .parameters = parameters,
        .schema = reinterpret_cast<const std::uint8_t*>(schema.data()),
        .schema_bytes = static_cast<std::uint32_t>(schema.size())};
    std::uint32_t* axis = model.input;
    for (const std::uint32_t size : architecture.input.axes()) *axis++ = size;
    return model;
}

TrainingSettings settings_of(const fedling_training& training) noexcept {
    return {Loss{training.loss},
            Optimizer{training.optimizer},
            false,
            training.learning_rate,
            training.batch_size,
            training.momentum,
            training.weight_decay,
            training.beta1,
            training.beta2,
            training.epsilon};
}

fedling_score score_of(const Score& score) noexcept {
    return {score.samples, score.correct,
            score.samples == 0 ? 0 : static_cast<float>(score.loss())};
}

SchemaView schema_of(const fedling_model& model) noexcept {
    return parse_schema(schema_bytes_of(model)).value_or(SchemaView{});
}

}  // namespace fedling::c_api

fedling_status fedling_measure(const fedling_model* model, fedling_sizes* sizes) {
    using namespace fedling;
    if (model == nullptr || sizes == nullptr) return FEDLING_BAD_ARGUMENT;
    const Architecture architecture = c_api::architecture_of(*model);
    const auto measured = measure(architecture);
    if (!measured) return FEDLING_BAD_MODEL;
    *sizes = {architecture.input.values(), measured->output.values(), measured->parameters};
    if (model->schema == nullptr) return FEDLING_OK;

    const auto schema = parse_schema(c_api::schema_bytes_of(*model));
    if (!schema || schema->layout.features != sizes->inputs) return FEDLING_BAD_MODEL;
    const RowLayout& layout = schema->layout;
    const bool fits = layout.targets == 0
                          ? layout.classes.size() == c_api::classes_for(sizes->outputs)
                          : layout.targets == sizes->outputs;
    return fits ? FEDLING_OK : FEDLING_BAD_MODEL;
}

uint32_t fedling_class_of(const float* outputs, uint32_t count) {
    return fedling::predicted_class({outputs, count});
}

bool fedling_class_name(const fedling_model* model, uint32_t index, char* name, size_t capacity) {
    if (capacity == 0) return false;
    *name = '\0';
    const fedling::LabelList classes = fedling::c_api::schema_of(*model).layout.classes;
    for (const std::string_view label : classes) {
        if (index-- != 0) continue;
        const std::size_t size = std::min(label.size(), capacity - 1);
        std::memcpy(name, label.data(), size);
        name[size] = '\0';
        return true;
    }
    return false;
}

fedling_training fedling_default_training() {
    constexpr fedling::TrainingSettings usual;
    return {static_cast<std::uint8_t>(usual.loss),
            static_cast<std::uint8_t>(usual.optimizer),
            usual.learning_rate,
            usual.batch_size,
            usual.momentum,
            usual.weight_decay,
            usual.beta1,
            usual.beta2,
            usual.epsilon};
}
