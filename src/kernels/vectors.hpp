#pragma once

// Loops and functions on whichever lane type was included before this file.

#include <cstddef>

/// Unrolls a loop of fixed length, so that the arrays it indexes can live in registers.
#define FEDLING_UNROLL _Pragma("GCC unroll 32")

FEDLING_KERNELS_BEGIN

/// Stands where a `Prefix` would, for a vector that lies wholly within its row.
struct Whole {};

inline Vector load(const float* from, Whole /*whole*/) {
    return load(from);
}
inline void store(Vector value, float* to, Whole /*whole*/) {
    store(value, to);
}
inline Vector within(Whole /*whole*/, Vector inside, Vector /*outside*/) {
    return inside;
}

/// Calls `body(offset, part)` for each vector of a row, where `part` is `Whole` or a `Prefix`.
template <typename Body>
[[gnu::always_inline]] inline void for_each_vector(std::size_t count, const Body& body) {
    std::size_t offset = 0;
    for (; offset + lanes <= count; offset += lanes) body(offset, Whole{});
    if constexpr (lanes > 1) {
        if (offset < count) body(offset, Prefix(count - offset));
    }
}

inline Vector zero() {
    return splat(0);
}

/// Within about two units in the last place, for arguments in [-87, 88]; others are clamped.
inline Vector exp(Vector x) {
    x = min(splat(88), max(splat(-87), x));
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
    const Vector rounder = splat(0x1.8p23F + 127);
    const Vector biased = mul_add(x, splat(1.44269504F), rounder);
    const Vector twos = biased - rounder;
    const Vector rest =
        mul_add(twos, splat(2.12194440e-4F), mul_add(twos, splat(-0.693359375F), x));
    Vector series = mul_add(rest, splat(1.0F / 720), splat(1.0F / 120));
    series = mul_add(series, rest, splat(1.0F / 24));
    series = mul_add(series, rest, splat(1.0F / 6));
    series = mul_add(series, rest, splat(0.5F));
    series = mul_add(series, rest, splat(1));
    series = mul_add(series, rest, splat(1));
    return series * from_bits(shift_left<23>(bits_of(biased)));
}

/// For finite arguments of 1 or more.
inline Vector log(Vector x) {
    // x = 2^twos * m, with m near 1, where the series of atanh converges quickly.
    const Bits twos = shift_right<23>(bits_of(x) - bits_of(splat(0.70710678F)));
    const Vector m = from_bits(bits_of(x) - shift_left<23>(twos));
    const Vector ratio = (m - splat(1)) / (m + splat(1));
    const Vector square = ratio * ratio;
    Vector series = mul_add(square, splat(2.0F / 7), splat(2.0F / 5));
    series = mul_add(series, square, splat(2.0F / 3));
    series = mul_add(series, square, splat(2));
    const Vector exponent = from_bits(twos | bits_of(splat(0x1p23F))) - splat(0x1p23F);
    return mul_add(exponent, splat(0.69314718F), series * ratio);
}

inline Vector sigmoid(Vector x) {
    return splat(1) / (splat(1) + exp(zero() - x));
}

inline Vector tanh(Vector x) {
    const Vector grown = exp(x + x);
    const Vector square = x * x;
    // Near zero the subtraction would cancel most of the digits.
    const Vector series = mul_add(square, splat(2.0F / 15), splat(-1.0F / 3));
    return select(square < splat(0.01F), mul_add(series * square, x, x),
                  (grown - splat(1)) / (grown + splat(1)));
}

FEDLING_KERNELS_END
