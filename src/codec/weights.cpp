#include <fedling/codec/weights.hpp>

#include <bit>
#include <cmath>
#include <cstdint>

namespace fedling {
namespace {

// Neither C++20 nor most microcontrollers have a 16-bit float.

constexpr std::uint32_t exponent_shift = (127 - 15) << 23;

/// Rounds to the nearest, and ties to even. What is too large, or NaN, becomes infinite.
std::uint16_t to_half(float value) noexcept {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = bits & INT32_MAX;
    std::uint32_t half = (size - exponent_shift + 0xFFF + ((size >> 13) & 1)) >> 13;
    if (size < std::bit_cast<std::uint32_t>(0x1p-14F)) {
        // Just above 0.5, floats lie as far apart as subnormal halves do.
        half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0xFFFF;
    }
    return static_cast<std::uint16_t>(((bits >> 16) & 0x8000) |
                                      std::min<std::uint32_t>(half, 0x7C00));
}

float from_half(std::byte low, std::byte high) noexcept {
    const auto half = std::to_integer<std::uint32_t>(high) << 8 | std::to_integer<unsigned>(low);
    const std::uint32_t size = half & 0x7FFF;
    std::uint32_t bits = (size << 13) + (size < 0x7C00 ? exponent_shift : 2 * exponent_shift);
    if (size < 0x400) bits = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(bits | (half & 0x8000) << 16);
}

}  // namespace

std::size_t typical_bytes(const CodecSettings& codec, std::size_t parameters) noexcept {
    switch (codec.type) {
        case CodecType::float32: return parameters * sizeof(float);
        case CodecType::float16: return parameters * half_bytes;
        case CodecType::int8: return parameters;
        case CodecType::compact: break;
    }
    // Fitted to the curve in docs/codecs.md, which levels off.
    const float bits = std::log2(1 + 3.4F / std::min(codec.step, 4.5F));
    return static_cast<std::size_t>(bits / 8 * static_cast<float>(parameters));
}

Bytes encode_halves(std::span<const float> weights, MutableBytes output) noexcept {
    const std::size_t count = std::min(weights.size(), output.size() / half_bytes);
    for (std::size_t index = 0; index < count; ++index) {
        const std::uint16_t half = to_half(weights[index]);
        std::memcpy(&output[index * half_bytes], &half, half_bytes);
    }
    return output.first(count * half_bytes);
}

bool WeightDecoder::write(Bytes piece) noexcept {
    if (piece.size() > size() - offset_) return false;
    if (!halves_) {
        put(piece, room());
    } else if (!piece.empty()) {
        float* weight = &weights_[offset_ / half_bytes];
        std::size_t index = offset_ % half_bytes;
        if (index != 0) *weight++ = from_half(low_byte_, piece[0]);
        for (; index + 1 < piece.size(); index += half_bytes) {
            *weight++ = from_half(piece[index], piece[index + 1]);
        }
        low_byte_ = piece.back();
    }
    offset_ += piece.size();
    return true;
}

std::optional<std::span<const float>> view_weights(Bytes encoded, std::size_t parameters) noexcept {
    if (encoded.size() != max_encoded_bytes(parameters)) return std::nullopt;
    return std::span(reinterpret_cast<const float*>(encoded.data()), parameters);
}

}  // namespace fedling
