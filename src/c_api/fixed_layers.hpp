#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <fedling/c_api/fixed.h>

/// The arithmetic of fixed point, which the C API and the quantiser on a PC share.
namespace fedling::fixed {

/// The values of a signed number of so many bits.
struct Range {
    std::int32_t lowest;
    std::int32_t highest;

    explicit constexpr Range(int bits) noexcept
        : lowest(-(1 << (bits - 1))), highest((1 << (bits - 1)) - 1) {}

    [[nodiscard]] constexpr bool holds(std::int32_t value) const noexcept {
        return value >= lowest && value <= highest;
    }
    [[nodiscard]] constexpr std::int16_t saturate(std::int64_t value) const noexcept {
        return static_cast<std::int16_t>(std::clamp<std::int64_t>(value, lowest, highest));
    }
};

/// Whether values are stored as int8_t, and summed in 32 bits.
constexpr bool is_narrow(int bits) noexcept {
    return bits <= 8;
}

/// The widest accumulator. 47 bits, times a multiplier of 16, leave room for rounding in 64.
constexpr int most_sum_bits(int bits) noexcept {
    return is_narrow(bits) ? 32 : 47;
}

inline constexpr int most_shift = 62;
inline constexpr int input_fraction_bits = 24;
inline constexpr std::int64_t largest_input_offset = std::int64_t{1} << 61;

constexpr std::uint32_t values_in(const std::uint32_t (&shape)[3]) noexcept {
    return shape[0] * shape[1] * shape[2];
}

/// The terms in each of a layer's sums.
[[nodiscard]] std::uint32_t term_count(const fedling_fixed_layer& layer) noexcept;
[[nodiscard]] std::uint32_t weight_count(const fedling_fixed_layer& layer, int bits) noexcept;
[[nodiscard]] std::uint32_t channel_count(const fedling_fixed_layer& layer) noexcept;
[[nodiscard]] std::int32_t weight_at(const fedling_fixed_layer& layer, int bits,
                                     std::uint32_t index) noexcept;

/// The narrowest accumulator that holds every partial sum, for any input and in any order.
[[nodiscard]] int proven_sum_bits(const fedling_fixed_layer& layer, int bits) noexcept;

/// The input for a feature of `mantissa * 2^exponent`.
[[nodiscard]] std::int16_t input_of(const fedling_fixed_input& input, Range range,
                                    std::int32_t mantissa, int exponent) noexcept;
/// The input for feature `index`. Nothing if it is infinite, or a NaN that has no stand-in.
[[nodiscard]] std::optional<std::int16_t> input_of(const fedling_fixed_model& model,
                                                   std::uint32_t index, float raw) noexcept;

void run_layer(const fedling_fixed_layer& layer, int bits, const std::int8_t* input,
               std::int8_t* output) noexcept;
void run_layer(const fedling_fixed_layer& layer, int bits, const std::int16_t* input,
               std::int16_t* output) noexcept;

}  // namespace fedling::fixed
