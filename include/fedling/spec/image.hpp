#pragma once

#include <cstdint>

/// Camera frames to a model's input. Boards and PCs share this arithmetic, so a model sees the same
/// values on the device as it did in training.
namespace fedling {

/// Cameras such as the OV7670 send a pixel's high byte first; a `uint16_t` array has it last.
enum class ByteOrder : std::uint8_t { big, little };

/// What becomes of an image that has other proportions than the model's input.
enum class Fit : std::uint8_t {
    stretch,
    crop,  ///< Takes the largest part from its centre.
};

/// Row-major pixels, channels last.
struct ImageView {
    enum class Format : std::uint8_t { grey, rgb, rgb565_big, rgb565_little };

    const std::uint8_t* pixels = nullptr;
    std::uint32_t height = 0;
    std::uint32_t width = 0;
    Format format = Format::rgb;
};

struct ImageSize {
    std::uint32_t height = 0;
    std::uint32_t width = 0;
    std::uint32_t channels = 0;  ///< 1 for grey, or 3.
};

/// The longest side of an image, before or after `resize_image`.
inline constexpr std::uint32_t longest_image_side = 65'535;

/// Writes `image` at `size`, each pixel the mean of the area that it covers. No side is 0.
void resize_image(const ImageView& image, ImageSize size, Fit fit, std::uint8_t* output) noexcept;
/// The same values, from 0 to 255, as floats.
void resize_image(const ImageView& image, ImageSize size, Fit fit, float* output) noexcept;

}  // namespace fedling
