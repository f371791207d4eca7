#pragma once

#include <vector>

#include <fedling/data/arrays.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/spec/random.hpp>

namespace fedling::test {

inline std::vector<float> uniform_values(std::size_t count, Random& random, float most) {
    std::vector<float> values(count);
    for (float& value : values) value = (2 * random.uniform() - 1) * most;
    return values;
}

/// A regression with no parameter at 0 or 1, which would hide a mistake in their order.
inline ModelFile random_model(const JobModel& layers, Random& random) {
    ModelFile model{.model = layers, .loss = Loss::mean_squared_error};
    Shape input = layers.input;
    for (const Layer& layer : layers.layers) {
        const LayerSizes sizes = *measure(layer, input);
        std::vector<float> values = uniform_values(sizes.parameters(), random, 0.6F);
        for (float& variance : std::span(values).last(sizes.statistics / 2)) variance += 1;
        model.parameters.insert(model.parameters.end(), values.begin(), values.end());
        input = sizes.output;
    }
    model.schema.feature_scalings = {{.offset = 0.5F, .factor = 0.25F}};
    model.schema.target_scalings = {{.offset = 3, .factor = 0.5F}};
    return model;
}

inline Dataset random_rows(const JobModel& model, std::size_t rows, Random& random) {
    return make_dataset(rows, uniform_values(rows * model.input.values(), random, 4));
}

/// Between them, every layer that has a fixed-point form, in awkward shapes and orders.
inline std::vector<JobModel> convolutional_models() {
    using enum Activation;
    constexpr Padding same = Padding::same;
    return {
        {{9, 6, 2},
         {conv2d(3, {3, 2}, linear, {.stride = 2, .padding = same, .bias = false}), batch_norm(),
          activation_layer(relu), max_pool2d(2, {1, same}), conv2d(4, 2, relu), batch_norm(),
          average_pool2d(3, {{2, 1}, same}), flatten(), dropout(0.5F), dense(5, tanh), dense(3)}},
        {{11, 3},
         {batch_norm(), conv1d(4, 4, linear, {.stride = 3, .padding = same}), max_pool1d(2),
          activation_layer(relu), conv1d(3, 1, sigmoid), average_pool1d(2, {1, same}),
          global_average_pool1d(), dense(2)}},
        {{5, 4, 1},
         {max_pool2d(2, {1}), conv2d(2, 3, linear, {.padding = same}), flatten(), batch_norm(),
          dense(1)}},
        {{4, 3, 2}, {conv2d(3, 1, relu), global_average_pool2d()}}};
}

}  // namespace fedling::test
