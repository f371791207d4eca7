#pragma once

#include <cstdint>

/// Layers as plain data. Layout is channels-last; defaults and formulas are those of Keras.
/// The numbers behind the enums are part of the wire format.
namespace fedling {

enum class LayerType : std::uint8_t {
    dense,
    conv2d,
    max_pool2d,
    average_pool2d,
    flatten,
    dropout,
    conv1d,
    max_pool1d,
    average_pool1d,
    global_average_pool1d,
    global_average_pool2d,
    batch_norm,
    embedding,
    lstm,
    activation,
};
enum class Activation : std::uint8_t { linear, relu, sigmoid, tanh, softmax };
enum class Padding : std::uint8_t { valid, same };
enum class Initializer : std::uint8_t { glorot_uniform, glorot_normal, he_uniform, he_normal };

/// A window or a stride. One number gives a square. A sequence is an image of height 1.
struct Extent {
    std::uint16_t height = 1;
    std::uint16_t width = 1;

    constexpr Extent() noexcept = default;
    constexpr Extent(std::uint16_t side) noexcept : height(side), width(side) {}
    constexpr Extent(std::uint16_t rows, std::uint16_t columns) noexcept
        : height(rows), width(columns) {}

    bool operator==(const Extent&) const = default;
};

/// Any layer. Each type reads the members that the function of its name, below, sets.
struct Layer {
    LayerType type = LayerType::flatten;
    Activation activation = Activation::linear;
    Padding padding = Padding::valid;
    Initializer initializer = Initializer::glorot_uniform;
    bool bias = false;
    /// Training leaves it alone, and runs it and all before it as `Predictor` would. No layer that
    /// learns may come before it.
    bool frozen = false;
    bool return_sequences = false;
    std::uint32_t units = 0;  ///< Or a convolution's filters, or an embedding's dimensions.
    Extent window{};
    Extent stride{};
    /// The share of values that dropout sets to zero, or a batch norm's momentum.
    float rate = 0;
    float epsilon = 0;
    std::uint32_t vocabulary = 0;

    bool operator==(const Layer&) const = default;
};

struct DenseOptions {
    bool bias = true;
    Initializer initializer = Initializer::glorot_uniform;
};

struct ConvOptions {
    Extent stride = 1;
    Padding padding = Padding::valid;
    bool bias = true;
    Initializer initializer = Initializer::glorot_uniform;
};

struct PoolOptions {
    Extent stride = 0;  ///< 0 stands for the window's size.
    Padding padding = Padding::valid;
};

struct BatchNormOptions {
    float momentum = 0.99F;
    float epsilon = 1e-3F;
};

struct LstmOptions {
    bool return_sequences = false;  ///< Puts out every step's state, and not only the last.
    bool bias = true;
    Initializer initializer = Initializer::glorot_uniform;  ///< The recurrent kernel is orthogonal.
};

constexpr Layer dense(std::uint32_t units, Activation activation = Activation::linear,
                      DenseOptions options = {}) noexcept {
    return {.type = LayerType::dense,
            .activation = activation,
            .initializer = options.initializer,
            .bias = options.bias,
            .units = units};
}

constexpr Layer conv2d(std::uint32_t filters, Extent kernel,
                       Activation activation = Activation::linear,
                       ConvOptions options = {}) noexcept {
    return {.type = LayerType::conv2d,
            .activation = activation,
            .padding = options.padding,
            .initializer = options.initializer,
            .bias = options.bias,
            .units = filters,
            .window = kernel,
            .stride = options.stride};
}

constexpr Layer max_pool2d(Extent size = 2, PoolOptions options = {}) noexcept {
    return {.type = LayerType::max_pool2d,
            .padding = options.padding,
            .window = size,
            .stride = options.stride == 0 ? size : options.stride};
}

/// Padding does not count towards an average.
constexpr Layer average_pool2d(Extent size = 2, PoolOptions options = {}) noexcept {
    Layer layer = max_pool2d(size, options);
    layer.type = LayerType::average_pool2d;
    return layer;
}

constexpr Layer flatten() noexcept {
    return {.type = LayerType::flatten};
}

constexpr Layer dropout(float rate) noexcept {
    return {.type = LayerType::dropout, .rate = rate};
}

/// The counterpart for `{steps, channels}` of a 2-D layer, whose heights are dropped.
constexpr Layer along_steps(LayerType type, Layer layer) noexcept {
    layer.type = type;
    layer.window.height = layer.stride.height = 1;
    return layer;
}

constexpr Layer conv1d(std::uint32_t filters, std::uint16_t kernel,
                       Activation activation = Activation::linear,
                       ConvOptions options = {}) noexcept {
    return along_steps(LayerType::conv1d, conv2d(filters, kernel, activation, options));
}

constexpr Layer max_pool1d(std::uint16_t size = 2, PoolOptions options = {}) noexcept {
    return along_steps(LayerType::max_pool1d, max_pool2d(size, options));
}

constexpr Layer average_pool1d(std::uint16_t size = 2, PoolOptions options = {}) noexcept {
    return along_steps(LayerType::average_pool1d, max_pool2d(size, options));
}

constexpr Layer global_average_pool1d() noexcept {
    return {.type = LayerType::global_average_pool1d};
}

constexpr Layer global_average_pool2d() noexcept {
    return {.type = LayerType::global_average_pool2d};
}

/// Normalises the last axis. Training it takes each batch whole, whatever memory that needs.
constexpr Layer batch_norm(BatchNormOptions options = {}) noexcept {
    return {.type = LayerType::batch_norm, .rate = options.momentum, .epsilon = options.epsilon};
}

/// Must come first. Its inputs are whole numbers below `vocabulary`; any other gives zeros.
constexpr Layer embedding(std::uint32_t vocabulary, std::uint32_t dimensions) noexcept {
    return {.type = LayerType::embedding, .units = dimensions, .vocabulary = vocabulary};
}

constexpr Layer lstm(std::uint32_t units, LstmOptions options = {}) noexcept {
    return {.type = LayerType::lstm,
            .initializer = options.initializer,
            .bias = options.bias,
            .return_sequences = options.return_sequences,
            .units = units};
}

constexpr Layer activation_layer(Activation activation) noexcept {
    return {.type = LayerType::activation, .activation = activation};
}

constexpr Layer frozen(Layer layer) noexcept {
    layer.frozen = true;
    return layer;
}

constexpr bool is_convolution(LayerType type) noexcept {
    return type == LayerType::conv1d || type == LayerType::conv2d;
}

constexpr bool has_weights(LayerType type) noexcept {
    return type == LayerType::dense || is_convolution(type) || type == LayerType::batch_norm ||
           type == LayerType::embedding || type == LayerType::lstm;
}

constexpr bool is_max_pool(LayerType type) noexcept {
    return type == LayerType::max_pool1d || type == LayerType::max_pool2d;
}

/// Of a window that slides, so not a global one.
constexpr bool is_pool(LayerType type) noexcept {
    return is_max_pool(type) || type == LayerType::average_pool1d ||
           type == LayerType::average_pool2d;
}

constexpr bool is_one_dimensional(LayerType type) noexcept {
    return type >= LayerType::conv1d && type <= LayerType::global_average_pool1d;
}

}  // namespace fedling
