#include "formats/layer_views.hpp"

#include <cmath>

#include <fedling/support/record.hpp>

#include "job/fields.hpp"

namespace fedling::exchange {

Tensor LayerView::biases_or_zeros(std::int64_t count) const {
    Tensor tensor = tensor_of({count}, biases);
    tensor.values.resize(count);
    return tensor;
}

Tensor LayerView::kernel() const {
    return tensor_of({layer.window.height, layer.window.width, input.axes().back(), layer.units},
                     weights);
}

std::array<WindowAxis, 2> LayerView::window_axes() const {
    const auto axis = [this](int index, std::uint32_t window, std::uint32_t stride) {
        const std::uint32_t size = as_image(input).sizes[index];
        const std::uint32_t reach = (as_image(output).sizes[index] - 1) * stride + window;
        const std::uint32_t padding = std::max(reach, size) - size;
        return WindowAxis{window, stride, padding / 2, padding - padding / 2};
    };
    return {axis(0, layer.window.height, layer.stride.height),
            axis(1, layer.window.width, layer.stride.width)};
}

std::vector<LayerView> views_of(const ModelFile& model) {
    validate(model);
    std::vector<LayerView> views;
    std::span<const float> rest = model.parameters;
    const auto take = [&rest](std::size_t count) {
        return std::exchange(rest, rest.subspan(count)).first(count);
    };
    Shape input = model.model.input;
    for (const Layer& layer : model.model.layers) {
        const LayerSizes sizes = *measure(layer, input);
        views.push_back({layer, input, sizes.output, take(sizes.weights), take(sizes.biases),
                         take(sizes.statistics)});
        input = sizes.output;
    }
    return views;
}

Affine affine_of(const LayerView& batch_norm) {
    const std::size_t channels = batch_norm.weights.size();
    Affine affine;
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const double mean = batch_norm.statistics[channel];
        const double variance = batch_norm.statistics[channels + channel];
        const double factor =
            batch_norm.weights[channel] / std::sqrt(variance + batch_norm.layer.epsilon);
        affine.factors.push_back(factor);
        affine.addends.push_back(batch_norm.biases[channel] - mean * factor);
    }
    return affine;
}

void fold(const Affine& affine, std::span<float> parameters) {
    const std::size_t channels = affine.factors.size();
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::size_t channel = index % channels;
        const double addend = index + channels >= parameters.size() ? affine.addends[channel] : 0;
        parameters[index] = narrowed(parameters[index] * affine.factors[channel] + addend);
    }
}

Shape as_image(Shape shape) {
    Shape image{1, 1, 1};
    std::ranges::copy_backward(shape.axes(), image.sizes.end());
    return image;
}

Sizes sizes_of(Shape shape) {
    return {shape.axes().begin(), shape.axes().end()};
}

Tensor scaling_tensor(const std::vector<Scaling>& scalings, float Scaling::* member, Shape shape) {
    Tensor tensor{scalings.size() == 1 ? Sizes{1} : sizes_of(shape)};
    for (const Scaling& scaling : scalings) tensor.values.push_back(scaling.*member);
    return tensor;
}

std::vector<std::pair<std::string, std::string>> metadata_of(const Schema& schema) {
    std::vector<std::pair<std::string, std::string>> metadata;
    const auto add = [&metadata](const char* key, const auto& list) {
        if (!list.empty()) metadata.emplace_back(key, Record::Value(list).json());
    };
    std::vector<Record> categories;
    categories.reserve(schema.categories.size());
    for (const CategoryColumn& category : schema.categories) {
        categories.push_back({{"column", category.column}, {"values", category.values}});
    }
    add("columns", schema.columns);
    add("categories", categories);
    add("vocabulary", schema.vocabulary);
    add("classes", schema.classes);
    add("targets", schema.targets);
    return metadata;
}

Schema names_from(const std::map<std::string, std::string>& metadata, const std::string& file) {
    const auto list = [&](const std::string& key) {
        const auto found = metadata.find(key);
        return JsonValue::parse(found == metadata.end() ? "[]" : found->second,
                                file + '[' + key + ']');
    };
    const auto names = [&](const char* key) {
        std::vector<std::string> result;
        for (const JsonValue& item : list(key).items()) result.push_back(item.text());
        return result;
    };
    Schema schema{.columns = names("columns"),
                  .targets = names("targets"),
                  .classes = names("classes"),
                  .vocabulary = names("vocabulary")};
    read_json(list("categories"), schema.categories);
    return schema;
}

}  // namespace fedling::exchange
