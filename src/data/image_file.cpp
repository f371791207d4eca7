#include "data/image_file.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

using Format = ImageView::Format;

constexpr std::uint64_t most_pixels = 1U << 27;

const std::uint8_t* bytes_in(const FileContents& file) {
    return reinterpret_cast<const std::uint8_t*>(file.bytes.data());
}

bool is_png(const FileContents& file) {
    return file.bytes.starts_with("\x89PNG\r\n\x1A\n");
}

bool is_jpeg(const FileContents& file) {
    return file.bytes.starts_with("\xFF\xD8\xFF");
}

/// How a camera's image must be turned to stand upright: first transposed, then mirrored.
struct Orientation {
    bool transposed = false;
    bool mirrors_rows = false;
    bool mirrors_columns = false;
};

Orientation orientation_of(const FileContents& jpeg) {
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
        exif_data_new_from_data(bytes_in(jpeg), static_cast<unsigned>(jpeg.bytes.size())),
        &exif_data_unref);
    const ExifEntry* const entry =
        exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
    const int code = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
    return {.transposed = code >= 5 && code <= 8,
            .mirrors_rows = code == 3 || code == 4 || code == 7 || code == 8,
            .mirrors_columns = code == 2 || code == 3 || code == 6 || code == 7};
}

/// Turning the small image costs far less than turning the photograph.
void resize_upright(const ImageView& image, Orientation turn, ImageSize size, Fit fit,
                    std::uint8_t* pixels) {
    const ImageSize stored =
        turn.transposed ? ImageSize{size.width, size.height, size.channels} : size;
    std::vector<std::uint8_t> small(std::size_t{size.height} * size.width * size.channels);
    resize_image(image, stored, fit, small.data());
    for (std::size_t row = 0; row < size.height; ++row) {
        for (std::size_t column = 0; column < size.width; ++column) {
            const std::size_t y = turn.mirrors_rows ? size.height - 1 - row : row;
            const std::size_t x = turn.mirrors_columns ? size.width - 1 - column : column;
            const std::size_t from = turn.transposed ? x * stored.width + y : y * stored.width + x;
            pixels = std::copy_n(&small[from * size.channels], size.channels, pixels);
        }
    }
}

/// Drops the last of each pixel's channels, its opacity, as if the image lay on white paper.
void lay_on_white(std::uint8_t* pixels, std::size_t count, std::size_t colours) {
    std::uint8_t* output = pixels;
    for (; count > 0; --count, pixels += colours + 1) {
        const int opacity = pixels[colours];
        for (std::size_t colour = 0; colour < colours; ++colour) {
            *output++ =
                static_cast<std::uint8_t>(255 - ((255 - pixels[colour]) * opacity + 127) / 255);
        }
    }
}

void read_compressed(const FileContents& file, Fit fit, ImageSize size, std::uint8_t* pixels) {
    const auto refuse = [&file](const std::string& cause, const char* fix) {
        throw InputError({file.name, "", cause, fix});
    };
    const char* const save_again = "save it again as PNG or JPEG, or remove it";
    if (!is_png(file) && !is_jpeg(file)) refuse("is not a PNG or JPEG file", save_again);
    const auto bytes = static_cast<int>(std::min<std::size_t>(file.bytes.size(), INT_MAX));
    int width = 0;
    int height = 0;
    int channels = 0;
    if (stbi_info_from_memory(bytes_in(file), bytes, &width, &height, &channels) == 0) {
        refuse("is damaged, or is a rare kind of image", save_again);
    }
    ImageView image{.height = static_cast<std::uint32_t>(height),
                    .width = static_cast<std::uint32_t>(width)};
    const std::uint64_t count = std::uint64_t{image.height} * image.width;
    if (count > most_pixels || std::max(image.height, image.width) > longest_image_side) {
        refuse(fmt::format("is too large, at {} x {} pixels", width, height), "scale it down");
    }
    // Only decoding tells whether a PNG has a transparent colour.
    const int colours = channels < 3 ? 1 : 3;
    const std::unique_ptr<std::uint8_t, decltype(&stbi_image_free)> decoded(
        stbi_load_from_memory(bytes_in(file), bytes, &width, &height, &channels,
                              is_png(file) ? colours + 1 : colours),
        &stbi_image_free);
    if (!decoded) refuse("is damaged, or is a rare kind of image", save_again);
    if (is_png(file)) lay_on_white(decoded.get(), static_cast<std::size_t>(count), colours);
    image.pixels = decoded.get();
    image.format = colours == 1 ? Format::grey : Format::rgb;
    resize_upright(image, is_jpeg(file) ? orientation_of(file) : Orientation{}, size, fit, pixels);
}

/// How much the byte at `offset` of each pixel differs from the next pixel's. The high byte of a
/// real scene differs less than the low one.
std::uint64_t roughness(const FileContents& frame, std::size_t offset) {
    std::uint64_t sum = 0;
    for (std::size_t index = offset + 2; index < frame.bytes.size(); index += 2) {
        sum += std::abs(bytes_in(frame)[index] - bytes_in(frame)[index - 2]);
    }
    return sum;
}

std::string read_frame(const FileContents& file, const ImageRules& rules, ImageSize size,
                       std::uint8_t* pixels) {
    const auto [height, width] = rules.frame;
    const std::uint64_t bytes = std::uint64_t{2} * height * width;
    if (file.bytes.size() != bytes || bytes == 0) {
        throw InputError({file.name, "",
                          fmt::format("has {}, but an RGB565 frame {} high and {} wide has {}",
                                      counted(file.bytes.size(), "byte"), height, width, bytes),
                          "set data.image.frame to its [height, width], with one frame in a file"});
    }
    const bool is_big = rules.byte_order == ByteOrder::big;
    resize_image(
        {bytes_in(file), height, width, is_big ? Format::rgb565_big : Format::rgb565_little}, size,
        rules.fit, pixels);
    if (roughness(file, is_big ? 0 : 1) <= 2 * roughness(file, is_big ? 1 : 0)) return {};
    return fmt::format("{}: looks like noise; data.image.byte_order may need to be \"{}\"",
                       file.name, is_big ? "little" : "big");
}

}  // namespace

bool is_named_as_frame(std::string_view file) {
    const std::string name = lower_case(file);
    return name.ends_with(".rgb565") || name.ends_with(".raw");
}

bool is_image(const FileContents& file) {
    return is_png(file) || is_jpeg(file) || lower_case(file.name).ends_with(".rgb565");
}

ImageSize wanted_size(const ReadRules& rules, const std::string& file) {
    const Shape shape = rules.image.value_or(ImageRules{}).shape.value_or(rules.input);
    const ImageSize size{shape.sizes[0], shape.sizes[1], shape.rank == 2 ? 1 : shape.sizes[2]};
    if ((size.channels == 1 || size.channels == 3) && shape.values() > 0 &&
        shape.values() <= limits::layer_values &&
        std::max(size.height, size.width) <= longest_image_side) {
        return size;
    }
    throw InputError(
        {file, "",
         fmt::format("holds images, which cannot take the shape {}", describe(shape.axes())),
         "set model.input, or else data.image.shape, to [height, width, 1] for grey "
         "or [height, width, 3] for colour"});
}

std::string read_image(const FileContents& file, const ImageRules& rules, ImageSize size,
                       std::uint8_t* pixels) {
    if (is_named_as_frame(file.name)) return read_frame(file, rules, size, pixels);
    read_compressed(file, rules.fit, size, pixels);
    return {};
}

std::string encode_png(const ImageView& image) {
    const ImageSize size{image.height, image.width, image.format == Format::grey ? 1U : 3U};
    std::vector<std::uint8_t> pixels(std::size_t{size.height} * size.width * size.channels);
    resize_image(image, size, Fit::stretch, pixels.data());
    std::string png;
    const auto append = [](void* output, void* bytes, int count) {
        static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), count);
    };
    if (stbi_write_png_to_func(append, &png, static_cast<int>(size.width),
                               static_cast<int>(size.height), static_cast<int>(size.channels),
                               pixels.data(), 0) == 0) {
        throw std::bad_alloc();
    }
    return png;
}

}  // namespace fedling
