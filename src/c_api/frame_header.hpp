#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fedling/c_api/image.h>
#include <fedling/spec/image.hpp>

/// What both ends of `fedling capture` know of a frame. docs/images.md gives the bytes.
namespace fedling::c_api {

/// Its last character is the version.
inline constexpr std::string_view frame_mark = "\nFRAME:1";

/// 0 if the frame cannot be one.
inline std::size_t frame_bytes(const fedling_frame& frame) noexcept {
    if (frame.format > FEDLING_PIXELS_RGB565_LITTLE) return 0;
    const std::uint64_t pixel_bytes = frame.format == FEDLING_PIXELS_GREY  ? 1
                                      : frame.format == FEDLING_PIXELS_RGB ? 3
                                                                           : 2;
    const std::uint64_t bytes = pixel_bytes * frame.height * frame.width;
    return bytes <= 1U << 24 ? static_cast<std::size_t>(bytes) : 0;
}

inline ImageView view_of(const fedling_frame& frame) noexcept {
    static_assert(static_cast<int>(ImageView::Format::rgb565_little) ==
                  FEDLING_PIXELS_RGB565_LITTLE);
    return {static_cast<const std::uint8_t*>(frame.pixels), frame.height, frame.width,
            static_cast<ImageView::Format>(frame.format)};
}

}  // namespace fedling::c_api
