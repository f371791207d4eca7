#pragma once

// The lane type of microcontrollers: a plain float. lanes_simd.hpp has the same interface.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#define FEDLING_KERNELS_BEGIN namespace fedling::scalar {
#define FEDLING_KERNELS_END }

FEDLING_KERNELS_BEGIN

using Vector = float;
using Bits = std::uint32_t;

inline constexpr std::size_t lanes = 1;
inline constexpr bool masks_are_free = true;
#if defined(__arm__) && !defined(__ARM_FP)
/// Without a floating-point unit each product is a library call, and large tiles only cost flash.
inline constexpr std::size_t tile_broadcasts = 2;
inline constexpr std::size_t tile_vectors = 2;
#else
/// A Cortex-M4 has 32 float registers. It cannot add an index to an address as it loads a float, so
/// a broadcast costs two instructions and a vector, at a constant offset, one.
inline constexpr std::size_t tile_broadcasts = 4;
inline constexpr std::size_t tile_vectors = 6;
#endif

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

#if defined(__ARM_FP) && __ARM_ARCH_PROFILE == 'M'
#define FEDLING_MOVES_FOUR_AT_ONCE
/// Calls `body(First + index, value)` for four floats, stores them unless they are constant, and
/// moves `row` past them. One instruction moves all four if their registers are neighbours, which
/// GCC does not arrange by itself.
template <std::size_t First, typename Float, typename Body>
[[gnu::always_inline]] inline void visit_four(Float*& row, const Body& body) {
    auto& four = *reinterpret_cast<Float(*)[4]>(row);
    register float a asm("s28");
    register float b asm("s29");
    register float c asm("s30");
    register float d asm("s31");
    if constexpr (std::is_const_v<Float>) {
        asm("vldmia %0!, {s28-s31}" : "+r"(row), "=t"(a), "=t"(b), "=t"(c), "=t"(d) : "m"(four));
    } else {
        asm("vldmia %4, {s28-s31}" : "=t"(a), "=t"(b), "=t"(c), "=t"(d) : "r"(row), "m"(four));
    }
    float first = a, second = b, third = c, fourth = d;
    body(First, first), body(First + 1, second), body(First + 2, third), body(First + 3, fourth);
    if constexpr (!std::is_const_v<Float>) {
        a = first, b = second, c = third, d = fourth;
        asm("vstmia %0!, {s28-s31}" : "+r"(row), "=m"(four) : "t"(a), "t"(b), "t"(c), "t"(d));
    }
}

template <typename Float, typename Body, std::size_t... Four>
[[gnu::always_inline]] inline void visit_fours(Float* row, const Body& body,
                                               std::index_sequence<Four...> /*fours*/) {
    (visit_four<4 * Four>(row, body), ...);
}
#endif

inline Vector in_register(Vector value) {
    return value;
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
template <std::size_t Count>
void add_lane_sums(const Vector (&values)[Count], float* to) {
    _Pragma("GCC unroll 4") for (std::size_t index = 0; index < Count; ++index) to[index] +=
        values[index];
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
