#include <fedling/spec/image.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace fedling {
namespace {

using Format = ImageView::Format;
using Colour = std::array<std::uint32_t, 3>;

Colour colour_at(const ImageView& image, std::size_t index) noexcept {
    const std::uint8_t* const pixels = image.pixels;
    if (image.format == Format::rgb) {
        return {pixels[3 * index], pixels[3 * index + 1], pixels[3 * index + 2]};
    }
    if (image.format == Format::grey) return {pixels[index], pixels[index], pixels[index]};
    const std::size_t high = image.format == Format::rgb565_big ? 0 : 1;
    const std::uint32_t bits = pixels[2 * index + high] * 256U + pixels[2 * index + 1 - high];
    const std::uint32_t red = bits >> 11;
    const std::uint32_t green = bits >> 5 & 63;
    const std::uint32_t blue = bits & 31;
    // Repeating the top bits makes the brightest value 255.
    return {red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2};
}

/// The `length` pixels from `first` on, cut into `parts`. Positions are counted in `parts`ths of a
/// pixel, so that every weight is whole.
struct Axis {
    std::uint32_t first;
    std::uint32_t length;
    std::uint32_t parts;

    /// Calls `visit` with each pixel that `part` covers, and how much of it. These add to `length`.
    void cover(std::uint32_t part, auto visit) const noexcept {
        const std::uint32_t end = (part + 1) * length;
        std::uint32_t at = part * length;
        for (std::uint32_t pixel = at / parts; at < end; ++pixel) {
            const std::uint32_t next = std::min((pixel + 1) * parts, end);
            visit(first + pixel, next - at);
            at = next;
        }
    }
};

Axis axis_of(std::uint32_t side, std::uint32_t parts, std::uint32_t other_side,
             std::uint32_t other_parts, Fit fit) noexcept {
    const std::uint32_t in_proportion = (other_side * parts + other_parts / 2) / other_parts;
    const std::uint32_t length =
        fit == Fit::crop ? std::clamp<std::uint32_t>(in_proportion, 1, side) : side;
    return {(side - length) / 2, length, parts};
}

template <typename Value>
void resize(const ImageView& image, ImageSize size, Fit fit, Value* output) noexcept {
    const Axis rows = axis_of(image.height, size.height, image.width, size.width, fit);
    const Axis columns = axis_of(image.width, size.width, image.height, size.height, fit);
    const std::uint64_t area = std::uint64_t{rows.length} * columns.length;
    const auto write = [&output](std::uint64_t sum, std::uint64_t weight) {
        *output++ = static_cast<std::uint8_t>((sum + weight / 2) / weight);
    };
    for (std::uint32_t index = 0; index < size.height * size.width; ++index) {
        std::array<std::uint64_t, 3> sum{};
        rows.cover(index / size.width, [&](std::size_t row, std::uint64_t height) {
            Colour line{};
            columns.cover(index % size.width, [&](std::size_t column, std::uint32_t width) {
                const Colour colour = colour_at(image, row * image.width + column);
                line = {line[0] + colour[0] * width, line[1] + colour[1] * width,
                        line[2] + colour[2] * width};
            });
            sum = {sum[0] + line[0] * height, sum[1] + line[1] * height, sum[2] + line[2] * height};
        });
        if (size.channels == 1) {
            write(299 * sum[0] + 587 * sum[1] + 114 * sum[2], 1000 * area);  // ITU-R BT.601.
        } else {
            for (const std::uint64_t channel : sum) write(channel, area);
        }
    }
}

}  // namespace

void resize_image(const ImageView& image, ImageSize size, Fit fit, std::uint8_t* output) noexcept {
    resize(image, size, fit, output);
}

void resize_image(const ImageView& image, ImageSize size, Fit fit, float* output) noexcept {
    resize(image, size, fit, output);
}

}  // namespace fedling
