#include <fedling/codec/activations.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <fedling/codec/weights.hpp>

namespace fedling {
namespace {

/// Values go through a block on the stack, where the compiler can see that nothing overlaps.
constexpr std::size_t block_values = 64;
/// Far from the subnormal numbers, which some processors flush.
constexpr float least_step = 0x1p-100F;

struct Reach {
    float below = 0;  // Both are magnitudes.
    float above = 0;
};

/// Magnitudes order as their bits do, with the infinities and NaNs last. Unlike a comparison of
/// floats, that vectorises.
std::optional<Reach> reach_of(std::span<const float> values) noexcept {
    std::int32_t above = 0;
    std::int32_t below = 0;
    for (const float value : values) {
        const auto bits = std::bit_cast<std::int32_t>(value);
        above = std::max(above, bits);
        below = std::max(below, bits ^ INT32_MIN);
    }
    const Reach reach{std::bit_cast<float>(below), std::bit_cast<float>(above)};
    if (!std::isfinite(reach.below) || !std::isfinite(reach.above)) return std::nullopt;
    return reach;
}

Rounding encode_bytes(std::span<float> values, Reach reach) noexcept {
    // One level is spare, since rounding the zero may shift the others by half a step.
    const float step = std::max(reach.below / 254 + reach.above / 254, least_step);
    const float per_step = 1 / step;
    const auto zero = static_cast<std::uint8_t>(std::lround(reach.below * per_step));
    const float shift = static_cast<float>(zero) + 0.5F;
    std::array<std::uint8_t, block_values> block;
    for (std::size_t first = 0; first < values.size(); first += block_values) {
        const std::size_t count = std::min(block_values, values.size() - first);
        for (std::size_t index = 0; index < count; ++index) {
            const auto level = static_cast<std::int32_t>(values[first + index] * per_step + shift);
            block[index] = static_cast<std::uint8_t>(level);
        }
        std::memcpy(&std::as_writable_bytes(values)[first], block.data(), count);
    }
    return {step, zero};
}

/// Gradients are mostly too small for a half, so the largest is brought near the top of its range.
Rounding encode_as_halves(std::span<float> values, Reach reach) noexcept {
    constexpr std::uint32_t exponent_bits = 0x7F80'0000;
    const float ideal = std::max(std::max(reach.below, reach.above) * 0x1p-14F, least_step);
    const auto step = std::bit_cast<float>(std::bit_cast<std::uint32_t>(ideal) & exponent_bits);
    const float per_step = 1 / step;
    std::array<float, block_values> block;
    for (std::size_t first = 0; first < values.size(); first += block_values) {
        const std::size_t count = std::min(block_values, values.size() - first);
        for (std::size_t index = 0; index < count; ++index) {
            block[index] = values[first + index] * per_step;
        }
        encode_halves(std::span(block).first(count),
                      std::as_writable_bytes(values).subspan(first * half_bytes));
    }
    return {step};
}

/// Calls `visit(first, count)` for each block from the last to the first, since values grow.
void for_each_block_backwards(std::size_t values, auto visit) noexcept {
    for (std::size_t end = values; end > 0;) {
        const std::size_t count = std::min(block_values, end);
        end -= count;
        visit(end, count);
    }
}

void decode_bytes(Rounding rounding, std::span<float> values) noexcept {
    for_each_block_backwards(values.size(), [&](std::size_t first, std::size_t count) {
        std::array<std::uint8_t, block_values> block;
        std::memcpy(block.data(), &std::as_bytes(values)[first], count);
        for (std::size_t index = 0; index < count; ++index) {
            values[first + index] =
                static_cast<float>(block[index] - rounding.zero) * rounding.step;
        }
    });
}

void decode_halves(Rounding rounding, std::span<float> values) noexcept {
    for_each_block_backwards(values.size(), [&](std::size_t first, std::size_t count) {
        std::array<float, block_values> block;
        static_cast<void>(
            WeightDecoder(CodecType::float16, block)
                .write(std::as_bytes(values).subspan(first * half_bytes, count * half_bytes)));
        for (std::size_t index = 0; index < count; ++index) {
            values[first + index] = block[index] * rounding.step;
        }
    });
}

}  // namespace

std::optional<Rounding> encode_values(CodecType codec, std::span<float> values) noexcept {
    const auto reach = reach_of(values);
    if (!reach) return std::nullopt;
    if (codec == CodecType::float32) return Rounding{};
    return codec == CodecType::int8 ? encode_bytes(values, *reach)
                                    : encode_as_halves(values, *reach);
}

bool decode_values(CodecType codec, Rounding rounding, std::span<float> values) noexcept {
    if (codec == CodecType::int8) {
        decode_bytes(rounding, values);
        return std::isfinite(rounding.step * UINT8_MAX);
    }
    if (codec == CodecType::float16) decode_halves(rounding, values);
    return reach_of(values).has_value();
}

}  // namespace fedling
