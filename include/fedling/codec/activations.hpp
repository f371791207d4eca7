#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/spec/federation.hpp>

/// A batch's activations or gradients to `float32`, `float16` or `int8` and back. Both ways work
/// in place: the bytes lie at the start of the floats.
namespace fedling {

/// A value is (its number - `zero`) x `step`.
struct Rounding {
    float step = 1;
    std::uint8_t zero = 0;
};

[[nodiscard]] constexpr std::size_t bytes_per_value(CodecType codec) noexcept {
    if (codec == CodecType::float32) return sizeof(float);
    return codec == CodecType::float16 ? 2 : 1;
}

/// Returns nothing, and leaves the values alone, unless they are all finite. Zero stays exact.
[[nodiscard]] std::optional<Rounding> encode_values(CodecType codec,
                                                    std::span<float> values) noexcept;

/// Takes any bytes and any rounding. Returns whether the values are all finite.
[[nodiscard]] bool decode_values(CodecType codec, Rounding rounding,
                                 std::span<float> values) noexcept;

}  // namespace fedling
