#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fedling/formats/model_file.hpp>

#include "formats/tensor.hpp"

namespace fedling::exchange {

/// How a layer's window slides along one axis, and the padding at each end of that.
struct WindowAxis {
    std::uint32_t window;
    std::uint32_t stride;
    std::uint32_t before;
    std::uint32_t after;
};

/// One layer of a model, with its shapes and its share of the parameters, which are borrowed.
struct LayerView {
    Layer layer;
    Shape input;
    Shape output;
    std::span<const float> weights;
    std::span<const float> biases;
    std::span<const float> statistics;

    /// The biases, or `count` zeros for a layer that has none.
    [[nodiscard]] Tensor biases_or_zeros(std::int64_t count) const;
    /// A convolution's weights, as `[kh][kw][in][out]`.
    [[nodiscard]] Tensor kernel() const;
    /// Down and across.
    [[nodiscard]] std::array<WindowAxis, 2> window_axes() const;
};

/// Throws InputError unless the model is valid.
[[nodiscard]] std::vector<LayerView> views_of(const ModelFile& model);

/// `factor * value + addend`, for each channel.
struct Affine {
    std::vector<double> factors;
    std::vector<double> addends;
};

/// What a batch norm does outside training.
[[nodiscard]] Affine affine_of(const LayerView& batch_norm);

/// Changes a linear layer so that it does `affine` too. `parameters` are its weights, whose last
/// axis is the channels, and then its biases.
void fold(const Affine& affine, std::span<float> parameters);

/// With 1 for each of height and width that it lacks.
[[nodiscard]] Shape as_image(Shape shape);
[[nodiscard]] Sizes sizes_of(Shape shape);
/// One member of each scaling, in the shape of the values that they scale, or as one for all.
[[nodiscard]] Tensor scaling_tensor(const std::vector<Scaling>& scalings, float Scaling::* member,
                                    Shape shape);

/// The names that an exported model's user needs, each list in JSON.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> metadata_of(const Schema& schema);
/// The reverse, as a schema with no numbers. Throws InputError.
[[nodiscard]] Schema names_from(const std::map<std::string, std::string>& metadata,
                                const std::string& file);

}  // namespace fedling::exchange
