#pragma once

// The lane type of PCs and Raspberry Pis: a Highway vector of the target that the including file
// names in HWY_BASELINE_TARGETS. Only code between the two macros below is compiled for that
// target, so no shared inline function can end up with instructions that another CPU lacks.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES  // Unused, and the Raspberry Pi 3 and 4 lack AES.
#define HWY_IS_DEBUG_BUILD 0    // Its assertions are all that would need its compiled library.
#include <hwy/highway.h>

#define FEDLING_KERNELS_BEGIN \
    HWY_BEFORE_NAMESPACE();   \
    namespace fedling::HWY_NAMESPACE {
#define FEDLING_KERNELS_END \
    }                       \
    HWY_AFTER_NAMESPACE();

FEDLING_KERNELS_BEGIN

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> floats{};
inline constexpr hn::ScalableTag<std::uint32_t> words{};
inline constexpr hn::Full128<float> four_floats{};

using Vector = hn::Vec<hn::ScalableTag<float>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;
using Bits = hn::Vec<hn::ScalableTag<std::uint32_t>>;
using Four = hn::Vec<hn::Full128<float>>;

inline constexpr std::size_t lanes = hn::MaxLanes(floats);
/// A tile's sums and its operands must all fit in the 32 or 16 vector registers.
inline constexpr std::size_t tile_broadcasts = 6;
inline constexpr std::size_t tile_vectors = (HWY_ARCH_X86 && lanes < 16) ? 2 : 4;
/// Before AVX-512 a masked load takes a multiplier's turn, and a masked store a dozen cycles.
inline constexpr bool masks_are_free = lanes == 16;

/// The first few lanes of a vector, for the end of a row.
struct Prefix {
    explicit Prefix(std::size_t lane_count) : count(lane_count), mask(hn::FirstN(floats, count)) {}

    std::size_t count;
    Mask mask;
};

HWY_INLINE Vector splat(float value) {
    return hn::Set(floats, value);
}
HWY_INLINE Vector lane_numbers() {
    return hn::Iota(floats, 0);
}
HWY_INLINE Vector load(const float* from) {
    return hn::LoadU(floats, from);
}
HWY_INLINE void store(Vector value, float* to) {
    hn::StoreU(value, floats, to);
}

/// Touches no memory past the prefix, and gives zeros there.
HWY_INLINE Vector load(const float* from, const Prefix& prefix) {
    if constexpr (lanes > 4) {
        return hn::MaskedLoad(prefix.mask, floats, from);
    } else {  // 128-bit instruction sets have no masked loads.
        if (prefix.count == lanes) return load(from);
        const std::size_t last = prefix.count - 1;
        const float values[]{from[0], from[last == 0 ? 0 : 1], from[last], 0};
        return hn::IfThenElseZero(prefix.mask, load(values));
    }
}

/// Stores `count` lanes, which are fewer than all, as a half, a quarter and so on.
template <typename Tag>
HWY_INLINE void store_by_halves(Tag /*tag*/, hn::Vec<Tag> value, float* to, std::size_t count) {
    constexpr hn::Half<Tag> half;
    constexpr std::size_t half_lanes = hn::MaxLanes(half);
    auto rest = hn::LowerHalf(half, value);
    if ((count & half_lanes) != 0) {
        hn::StoreU(rest, half, to);
        rest = hn::UpperHalf(half, value);
        to += half_lanes;
    }
    if constexpr (half_lanes > 1) store_by_halves(half, rest, to, count);
}

HWY_INLINE void store(Vector value, float* to, const Prefix& prefix) {
    if constexpr (masks_are_free) {
        hn::BlendedStore(value, prefix.mask, floats, to);
    } else if (prefix.count == lanes) {
        store(value, to);
    } else {
        store_by_halves(floats, value, to, prefix.count);
    }
}

/// Stops the compiler from loading the value afresh for each use.
HWY_INLINE Vector in_register(Vector value) {
#if HWY_ARCH_X86
    asm("" : "+v"(value.raw));
#endif
    return value;
}

HWY_INLINE Vector mul_add(Vector left, Vector right, Vector term) {
    return hn::MulAdd(left, right, term);
}
/// These two pass on a NaN in `right`, so that no activation hides an overflow. On NEON, Highway's
/// would give the other operand.
HWY_INLINE Vector max(Vector left, Vector right) {
#if HWY_ARCH_ARM_A64
    return Vector(vmaxq_f32(left.raw, right.raw));
#else
    return hn::Max(left, right);
#endif
}
HWY_INLINE Vector min(Vector left, Vector right) {
#if HWY_ARCH_ARM_A64
    return Vector(vminq_f32(left.raw, right.raw));
#else
    return hn::Min(left, right);
#endif
}
HWY_INLINE Vector abs(Vector value) {
    return hn::Abs(value);
}
HWY_INLINE Vector sqrt(Vector value) {
    return hn::Sqrt(value);
}
HWY_INLINE Vector select(Mask condition, Vector yes, Vector no) {
    return hn::IfThenElse(condition, yes, no);
}
HWY_INLINE Vector within(const Prefix& prefix, Vector inside, Vector outside) {
    return select(prefix.mask, inside, outside);
}

HWY_INLINE Vector sum_lanes(Vector value) {
    return hn::SumOfLanes(floats, value);
}
HWY_INLINE Vector max_lanes(Vector value) {
    return hn::MaxOfLanes(floats, value);
}
HWY_INLINE float first_lane(Vector value) {
    return hn::GetLane(value);
}

template <typename Tag>
HWY_INLINE Four sum_blocks(Tag tag, hn::Vec<Tag> value) {
    if constexpr (hn::MaxLanes(Tag{}) == 4) {
        return value;
    } else {
        const hn::Half<Tag> half;
        static_cast<void>(tag);
        return sum_blocks(half, hn::LowerHalf(half, value) + hn::UpperHalf(half, value));
    }
}

/// Adds to each of up to four floats the sum of a vector's lanes. They share the shuffles.
template <std::size_t Count>
HWY_INLINE void add_lane_sums(const Vector (&values)[Count], float* to) {
    const auto fold = [](Vector left, Vector right) HWY_ATTR {
        return hn::InterleaveLower(floats, left, right) + hn::InterleaveUpper(floats, left, right);
    };
    const auto value = [&](std::size_t index)
                           HWY_ATTR { return values[std::min(index, Count - 1)]; };
    const Four sums = sum_blocks(floats, fold(fold(value(0), value(2)), fold(value(1), value(3))));
    if constexpr (Count == 4) {
        hn::StoreU(hn::LoadU(four_floats, to) + sums, four_floats, to);
    } else {
        float totals[4];
        hn::StoreU(sums, four_floats, totals);
        for (std::size_t index = 0; index < Count; ++index) to[index] += totals[index];
    }
}

HWY_INLINE Bits splat_bits(std::uint32_t bits) {
    return hn::Set(words, bits);
}
HWY_INLINE Bits lane_number_bits() {
    return hn::Iota(words, 0);
}
HWY_INLINE Bits bits_of(Vector value) {
    return hn::BitCast(words, value);
}
HWY_INLINE Vector from_bits(Bits bits) {
    return hn::BitCast(floats, bits);
}
template <int Places>
HWY_INLINE Bits shift_left(Bits bits) {
    return hn::ShiftLeft<Places>(bits);
}
template <int Places>
HWY_INLINE Bits shift_right(Bits bits) {
    return hn::ShiftRight<Places>(bits);
}

HWY_INLINE void transpose_four(const float* in, std::size_t in_step, float* out,
                               std::size_t out_step) {
    const auto tag = four_floats;
    const Four row0 = hn::LoadU(tag, in);
    const Four row1 = hn::LoadU(tag, in + in_step);
    const Four row2 = hn::LoadU(tag, in + 2 * in_step);
    const Four row3 = hn::LoadU(tag, in + 3 * in_step);
    const Four even_low = hn::InterleaveLower(tag, row0, row2);
    const Four even_high = hn::InterleaveUpper(tag, row0, row2);
    const Four odd_low = hn::InterleaveLower(tag, row1, row3);
    const Four odd_high = hn::InterleaveUpper(tag, row1, row3);
    hn::StoreU(hn::InterleaveLower(tag, even_low, odd_low), tag, out);
    hn::StoreU(hn::InterleaveUpper(tag, even_low, odd_low), tag, out + out_step);
    hn::StoreU(hn::InterleaveLower(tag, even_high, odd_high), tag, out + 2 * out_step);
    hn::StoreU(hn::InterleaveUpper(tag, even_high, odd_high), tag, out + 3 * out_step);
}

FEDLING_KERNELS_END
