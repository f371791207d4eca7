#pragma once

// The lane type of microcontrollers: a plain float. lanes_simd.hpp has the same interface.

#include <bit>
#include <cstddef>
#include <cstdint>

#define FEDLING_KERNELS_BEGIN namespace fedling::scalar {
#define FEDLING_KERNELS_END }

FEDLING_KERNELS_BEGIN

using Vector = float;
using Bits = std::uint32_t;

inline constexpr std::size_t lanes = 1;
inline constexpr std::size_t tile_broadcasts = 4;
inline constexpr std::size_t tile_vectors = 4;

/// The first few lanes of a vector; here always the only one.
struct Prefix {
    explicit Prefix(std::size_t /*count*/) {}
};

inline Vector splat(float value) {
    return value;
}
inline Vector lane_numbers() {
    return 0;
}
inline Vector load(const float* from) {
    return *from;
}
inline Vector load(const float* from, const Prefix& /*prefix*/) {
    return *from;
}
inline void store(Vector value, float* to) {
    *to = value;
}
inline void store(Vector value, float* to, const Prefix& /*prefix*/) {
    *to = value;
}
inline Vector within(const Prefix& /*prefix*/, Vector inside, Vector /*outside*/) {
    return inside;
}

inline Vector mul_add(Vector left, Vector right, Vector term) {
#ifdef __FP_FAST_FMAF
    return __builtin_fmaf(left, right, term);
#else
    return left * right + term;
#endif
}
inline Vector max(Vector left, Vector right) {
    return left > right ? left : right;
}
inline Vector min(Vector left, Vector right) {
    return left < right ? left : right;
}
inline Vector abs(Vector value) {
    return __builtin_fabsf(value);
}
inline Vector sqrt(Vector value) {
    return __builtin_sqrtf(value);
}
inline Vector select(bool condition, Vector yes, Vector no) {
    return condition ? yes : no;
}

inline Vector sum_lanes(Vector value) {
    return value;
}
inline Vector max_lanes(Vector value) {
    return value;
}
inline float first_lane(Vector value) {
    return value;
}
inline void sum_lanes_of_four(const Vector* values, float* sums) {
    for (std::size_t index = 0; index < 4; ++index) sums[index] = values[index];
}

inline Bits splat_bits(std::uint32_t bits) {
    return bits;
}
inline Bits lane_number_bits() {
    return 0;
}
inline Bits bits_of(Vector value) {
    return std::bit_cast<Bits>(value);
}
inline Vector from_bits(Bits bits) {
    return std::bit_cast<Vector>(bits);
}
template <int Places>
Bits shift_left(Bits bits) {
    return bits << Places;
}
template <int Places>
Bits shift_right(Bits bits) {
    return bits >> Places;
}

inline void transpose_four(const float* in, std::size_t in_step, float* out, std::size_t out_step) {
    for (std::size_t row = 0; row < 4; ++row) {
        for (std::size_t column = 0; column < 4; ++column) {
            out[column * out_step + row] = in[row * in_step + column];
        }
    }
}

FEDLING_KERNELS_END
