#pragma once

#include <cstdint>
#include <vector>

#include <fedling/formats/model_file.hpp>

#include "formats/layer_views.hpp"
#include "quantize/grid.hpp"

namespace fedling::fixed {

/// What one layer of the integer engine is to do, still in floats.
struct Block {
    fedling_fixed_layer form{};  ///< Its type and shapes.
    /// The same for the float engine. For a scale, only the activation.
    Layer layer;
    std::uint32_t source = 0;
    /// Weights, whose last axis is the channels, and then a bias for each channel.
    std::vector<float> parameters;

    // Calibration chooses these.
    Grid output;
    std::vector<Grid> weight_grids;

    [[nodiscard]] std::size_t weight_count() const noexcept {
        return parameters.empty() ? 0 : parameters.size() - form.output[2];
    }
    /// The weights of one channel.
    [[nodiscard]] std::vector<float> weights_of(std::size_t channel) const;
};

struct Blocks {
    Shape input_shape;
    Grid input;
    std::vector<Block> list;
    Activation omitted = Activation::linear;

    [[nodiscard]] const Grid& input_of(std::size_t block) const {
        return block == 0 ? input : list[block - 1].output;
    }
};

/// Folds batch norms and ReLUs into the layers before them where that is exact, and leaves out what
/// does nothing in inference. Throws InputError for a layer that has no fixed-point form.
[[nodiscard]] Blocks blocks_of(const ModelFile& model);

}  // namespace fedling::fixed
