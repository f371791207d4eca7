#include <fedling/c_api/image.h>

#include <fedling/link/packet.hpp>
#include <fedling/spec/image.hpp>

#include "c_api/frame_header.hpp"

namespace fedling::c_api {
namespace {

bool is_sound(const fedling_frame* frame) noexcept {
    return frame != nullptr && frame->pixels != nullptr && frame_bytes(*frame) > 0;
}

template <typename Value>
fedling_status convert(const fedling_frame* frame, const std::uint32_t* shape, fedling_fit fit,
                       Value* values, std::uint32_t count) noexcept {
    if (!is_sound(frame) || shape == nullptr || values == nullptr) return FEDLING_BAD_ARGUMENT;
    const ImageSize size{shape[0], shape[1], shape[2] == 0 ? 1 : shape[2]};
    if ((size.channels != 1 && size.channels != 3) || size.height > longest_image_side ||
        size.width > longest_image_side || count == 0 ||
        std::uint64_t{size.height} * size.width * size.channels != count) {
        return FEDLING_DATA_MISMATCH;
    }
    resize_image(view_of(*frame), size, fit == FEDLING_FIT_CROP ? Fit::crop : Fit::stretch, values);
    return FEDLING_OK;
}

}  // namespace
}  // namespace fedling::c_api

using namespace fedling;
using namespace fedling::c_api;

fedling_status fedling_frame_to_floats(const fedling_frame* frame, const uint32_t shape[3],
                                       fedling_fit fit, float* values, uint32_t count) {
    return convert(frame, shape, fit, values, count);
}

fedling_status fedling_frame_to_bytes(const fedling_frame* frame, const uint32_t shape[3],
                                      fedling_fit fit, uint8_t* values, uint32_t count) {
    return convert(frame, shape, fit, values, count);
}

size_t fedling_frame_header(const fedling_frame* frame,
                            uint8_t header[FEDLING_FRAME_HEADER_BYTES]) {
    if (!is_sound(frame)) return 0;
    const MutableBytes bytes(reinterpret_cast<std::byte*>(header), FEDLING_FRAME_HEADER_BYTES);
    const Bytes pixels(static_cast<const std::byte*>(frame->pixels), frame_bytes(*frame));
    ByteWriter writer(bytes);
    writer.write_bytes(bytes_of(frame_mark));
    writer.write(frame->format);
    writer.write(frame->height);
    writer.write(frame->width);
    writer.write(link::crc32(pixels, link::crc32(bytes.first(writer.size()))));
    return pixels.size();
}
