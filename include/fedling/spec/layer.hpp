#pragma once

#include <cstdint>

/// Layers as plain data. Layout is channels-last; defaults and formulas are those of Keras.
/// The numbers behind the enums are part of the wire format.
namespace fedling {

enum class LayerType : std::uint8_t { dense, conv2d, max_pool2d, average_pool2d, flatten, dropout };
enum class Activation : std::uint8_t { linear, relu, sigmoid, tanh, softmax };
enum class Padding : std::uint8_t { valid, same };
enum class Initializer : std::uint8_t { glorot_uniform, glorot_normal, he_uniform, he_normal };

/// A window or a stride. One number gives a square.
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
    std::uint32_t units = 0;  ///< A dense layer's units, or a convolution's filters.
    Extent window{};
    Extent stride{};
    float rate = 0;  ///< The share of values that dropout sets to zero.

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

}  // namespace fedling
