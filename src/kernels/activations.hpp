#pragma once

#include <limits>

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

[[gnu::flatten]] inline void activate(Activation activation, const float* in, float* out,
                                      std::size_t count) noexcept {
    const auto apply = [&](const auto& function) {
        for_each_vector(count, [&](std::size_t at, const auto& part) {
            store(function(load(in + at, part)), out + at, part);
        });
    };
    if (activation == Activation::relu) {
        apply([](Vector x) { return max(zero(), x); });
    } else if (activation == Activation::sigmoid) {
        apply([](Vector x) { return sigmoid(x); });
    } else {
        apply([](Vector x) { return tanh(x); });
    }
}

/// Each slope follows from the output, so the input need not be kept.
[[gnu::flatten]] inline void activate_backward(Activation activation, const float* out,
                                               float* gradient, std::size_t count) noexcept {
    const auto apply = [&](const auto& function) {
        for_each_vector(count, [&](std::size_t at, const auto& part) {
            store(function(load(out + at, part), load(gradient + at, part)), gradient + at, part);
        });
    };
    if (activation == Activation::relu) {
        apply([](Vector y, Vector slope) { return select(y > zero(), slope, zero()); });
    } else if (activation == Activation::sigmoid) {
        apply([](Vector y, Vector slope) { return slope * y * (splat(1) - y); });
    } else {
        apply([](Vector y, Vector slope) { return slope * (splat(1) - y * y); });
    }
}

/// In each lane, the sum of `term(at, part)` over the values of that lane's sample in one group.
template <typename Term>
[[gnu::always_inline]] inline Vector sum_over_sample(const Batch& batch, const Term& term) {
    Vector sum = zero();
    for_each_vector(batch.group_floats(), [&](std::size_t at, const auto& part) {
        sum = sum + within(part, term(at, part), zero());
    });
    return batch.layout == Layout::across_samples ? sum : sum_lanes(sum);
}

/// In each lane, the largest value of that lane's sample in one group.
inline Vector max_over_sample(const Batch& batch, const float* group) {
    Vector most = splat(std::numeric_limits<float>::lowest());
    for_each_vector(batch.group_floats(), [&](std::size_t at, const auto& part) {
        most = max(most, within(part, load(group + at, part), most));
    });
    return batch.layout == Layout::across_samples ? most : max_lanes(most);
}

[[gnu::flatten]] inline void find_largest(const float* group, std::size_t count,
                                          std::uint32_t* indices) noexcept {
    Vector most = load(group);
    Vector best = from_bits(splat_bits(0));
    for (std::uint32_t index = 1; index < count; ++index) {
        const Vector value = load(group + index * lanes);
        best = select(value > most, from_bits(splat_bits(index)), best);
        most = max(value, most);
    }
    std::memcpy(indices, &best, sizeof best);
}

[[gnu::flatten]] inline void softmax(const Batch& batch, const float* in, float* out) noexcept {
    const std::size_t size = batch.group_floats();
    for (std::size_t group = 0; group < batch.groups; ++group, in += size, out += size) {
        const Vector most = max_over_sample(batch, in);
        const Vector total = sum_over_sample(batch, [&](std::size_t at, const auto& part) {
            const Vector power = exp(load(in + at, part) - most);
            store(power, out + at, part);
            return power;
        });
        const Vector scale = splat(1) / total;
        for_each_vector(size, [&](std::size_t at, const auto& part) {
            store(load(out + at, part) * scale, out + at, part);
        });
    }
}

[[gnu::flatten]] inline void softmax_backward(const Batch& batch, const float* out,
                                              float* gradient) noexcept {
    const std::size_t size = batch.group_floats();
    for (std::size_t group = 0; group < batch.groups; ++group, out += size, gradient += size) {
        const Vector mean = sum_over_sample(batch, [&](std::size_t at, const auto& part) {
            return load(out + at, part) * load(gradient + at, part);
        });
        for_each_vector(size, [&](std::size_t at, const auto& part) {
            store(load(out + at, part) * (load(gradient + at, part) - mean), gradient + at, part);
        });
    }
}

/// `mix_bits32` in each lane, as a number in [0, 1).
inline Vector hash_to_unit(Bits bits) {
    bits = (bits ^ shift_right<16>(bits)) * splat_bits(0x85EBCA6BU);
    bits = (bits ^ shift_right<13>(bits)) * splat_bits(0xC2B2AE35U);
    return from_bits(shift_right<9>(bits) | bits_of(splat(1))) - splat(1);
}

/// A value's fate depends on its sample and its index, not on the layout or the lane count.
[[gnu::flatten]] inline void dropout(const Batch& batch, const Dropout& settings, const float* in,
                                     float* out) noexcept {
    const bool across_samples = batch.layout == Layout::across_samples;
    const Bits lane_offsets = lane_number_bits() * splat_bits(across_samples ? batch.values : 1);
    const Vector gain = splat(1 / (1 - settings.rate));
    const std::size_t size = batch.group_floats();
    for (std::uint32_t group = 0; group < batch.groups; ++group, in += size, out += size) {
        const std::uint32_t first = (settings.first_sample + group * batch.unit) * batch.values;
        for_each_vector(size, [&](std::size_t at, const auto& part) {
            const auto value = static_cast<std::uint32_t>(across_samples ? at / lanes : at);
            const Bits index = splat_bits(first + value) + lane_offsets;
            const Vector draw =
                hash_to_unit(index * splat_bits(0x9E3779B9U) ^ splat_bits(settings.key));
            store(select(draw < splat(settings.rate), zero(), load(in + at, part) * gain), out + at,
                  part);
        });
    }
}

FEDLING_KERNELS_END
