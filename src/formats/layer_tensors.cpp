#include "formats/layer_tensors.hpp"

namespace fedling {

std::vector<NamedTensor> tensors_of(const Layer& layer, Shape input) {
    std::vector<NamedTensor> tensors;
    const auto add = [&](std::string_view name, std::initializer_list<std::uint32_t> shape) {
        std::uint32_t values = 1;
        for (const std::uint32_t size : shape) values *= size;
        tensors.push_back({name, shape, values});
    };
    const std::uint32_t channels = input.axes().back();
    const std::uint32_t columns = layer.type == LayerType::lstm ? 4 * layer.units : layer.units;
    switch (layer.type) {
        case LayerType::dense: add("kernel", {channels, columns}); break;
        case LayerType::conv1d: add("kernel", {layer.window.width, channels, columns}); break;
        case LayerType::conv2d:
            add("kernel", {layer.window.height, layer.window.width, channels, columns});
            break;
        case LayerType::embedding: add("embeddings", {layer.vocabulary, columns}); break;
        case LayerType::lstm:
            add("kernel", {channels, columns});
            add("recurrent_kernel", {layer.units, columns});
            break;
        case LayerType::batch_norm:
            for (const char* name : {"gamma", "beta", "moving_mean", "moving_variance"}) {
                add(name, {channels});
            }
            break;
        default: break;
    }
    if (layer.bias) add("bias", {columns});
    return tensors;
}

}  // namespace fedling
