#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fedling/data/read.hpp>

namespace fedling {

/// Whether a file is a PNG or a JPEG, or has a name that only a raw frame would.
[[nodiscard]] bool is_image(const FileContents& file);
[[nodiscard]] bool is_named_as_frame(std::string_view file);

/// The size that `rules` ask for. Throws InputError, which names `file`, if they ask for none.
[[nodiscard]] ImageSize wanted_size(const ReadRules& rules, const std::string& file);

/// Writes the image, upright and at `size`. Returns a note, or nothing. Throws InputError.
[[nodiscard]] std::string read_image(const FileContents& file, const ImageRules& rules,
                                     ImageSize size, std::uint8_t* pixels);

/// A PNG file of `image`, which loses nothing.
[[nodiscard]] std::string encode_png(const ImageView& image);

}  // namespace fedling
