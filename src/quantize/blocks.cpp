#include "quantize/blocks.hpp"

#include <fmt/core.h>

namespace fedling::fixed {
namespace {

using exchange::LayerView;

class Folder {
public:
    explicit Folder(const ModelFile& model) : model_(model), blocks_{model.model.input} {}

    Blocks run() {
        const std::vector<LayerView> views = exchange::views_of(model_);
        for (const LayerView& view : views) {
            add_layer(view);
            const Activation activation = view.layer.activation;
            if (&view == &views.back() && only_shapes_the_answer(activation)) {
                blocks_.omitted = activation;
            } else {
                activate(activation, view.output);
            }
            ++source_;
        }
        return std::move(blocks_);
    }

private:
    /// A logit keeps more of the answer, in few bits, than a probability does.
    [[nodiscard]] bool only_shapes_the_answer(Activation last) const {
        const bool classifies =
            !model_.schema.classes.empty() || model_.loss == Loss::binary_cross_entropy;
        if (last == Activation::softmax && model_.schema.classes.empty()) {
            refuse("a regression's softmax");
        }
        return last == Activation::softmax || (last == Activation::sigmoid && classifies);
    }

    [[noreturn]] void refuse(std::string_view what) const {
        throw InputError({.place = fmt::format("model.layers[{}]", source_),
                          .cause = fmt::format("{} has no fixed-point form", what),
                          .fix = "export the model without --bits, as c, onnx or tflite"});
    }

    Block& add(int type, const Layer& layer, Shape input, Shape output) {
        Block& block = blocks_.list.emplace_back();
        block.form = {.type = static_cast<std::uint8_t>(type), .window = {1, 1}, .stride = {1, 1}};
        std::ranges::copy(exchange::as_image(input).sizes, block.form.input);
        std::ranges::copy(exchange::as_image(output).sizes, block.form.output);
        block.layer = layer;
        block.layer.activation = Activation::linear;
        block.layer.frozen = false;
        block.source = source_;
        return block;
    }

    void add_sliding(int type, const LayerView& view) {
        Block& block = add(type, view.layer, view.input, view.output);
        const auto axes = view.window_axes();
        for (std::size_t index = 0; index < axes.size(); ++index) {
            block.form.window[index] = axes[index].window;
            block.form.stride[index] = axes[index].stride;
            block.form.padding[index] = axes[index].before;
        }
        if (view.weights.empty()) return;
        block.layer.bias = true;
        block.parameters.assign(view.weights.begin(), view.weights.end());
        block.parameters.insert(block.parameters.end(), view.biases.begin(), view.biases.end());
        block.parameters.resize(view.weights.size() + view.layer.units);
    }

    void add_layer(const LayerView& view) {
        switch (view.layer.type) {
            case LayerType::dense: return add_sliding(FEDLING_FIXED_DENSE, view);
            case LayerType::conv1d:
            case LayerType::conv2d: return add_sliding(FEDLING_FIXED_CONV, view);
            case LayerType::max_pool1d:
            case LayerType::max_pool2d: return add_sliding(FEDLING_FIXED_MAX_POOL, view);
            case LayerType::average_pool1d:
            case LayerType::average_pool2d: return add_sliding(FEDLING_FIXED_AVERAGE_POOL, view);
            case LayerType::global_average_pool1d:
            case LayerType::global_average_pool2d: {
                Block& block = add(FEDLING_FIXED_AVERAGE_POOL, view.layer, view.input, view.output);
                std::copy_n(block.form.input, 2, block.form.window);
                return;
            }
            case LayerType::batch_norm: return add_batch_norm(view);
            case LayerType::embedding:
            case LayerType::lstm: refuse(name_of(view.layer.type));
            case LayerType::flatten:
            case LayerType::dropout:
            case LayerType::activation: return;
        }
    }

    /// The last block, if it has weights and nothing has yet been done to its sums.
    Block* open_block() {
        if (blocks_.list.empty()) return nullptr;
        Block& last = blocks_.list.back();
        return !last.parameters.empty() && last.layer.activation == Activation::linear ? &last
                                                                                       : nullptr;
    }

    void add_batch_norm(const LayerView& view) {
        const std::size_t channels = view.weights.size();
        Block* block = open_block();
        // After a flatten, a batch norm has a channel for each pixel of a convolution's.
        if (block == nullptr || block->form.output[2] != channels) {
            block = &add(FEDLING_FIXED_SCALE, activation_layer({}), view.input, view.output);
            block->parameters.resize(channels, 1);
            block->parameters.resize(2 * channels, 0);
        }
        exchange::fold(exchange::affine_of(view), block->parameters);
    }

    void activate(Activation activation, Shape shape) {
        if (activation == Activation::linear) return;
        if (activation == Activation::softmax) refuse("a softmax before the last layer");
        Block* block = activation == Activation::relu ? open_block() : nullptr;
        if (block == nullptr) block = &add(FEDLING_FIXED_TABLE, activation_layer({}), shape, shape);
        block->layer.activation = activation;
    }

    const ModelFile& model_;
    Blocks blocks_;
    std::uint32_t source_ = 0;
};

}  // namespace

std::vector<float> Block::weights_of(std::size_t channel) const {
    std::vector<float> weights;
    for (std::size_t index = channel; index < weight_count(); index += form.output[2]) {
        weights.push_back(parameters[index]);
    }
    return weights;
}

Blocks blocks_of(const ModelFile& model) {
    return Folder(model).run();
}

}  // namespace fedling::fixed
