#pragma once

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

/// Adds `change_of(gradient, at, part)` to each decayed parameter, and zeroes its gradient.
template <typename Change>
[[gnu::always_inline]] inline void apply_update(const Update& update, const Change& change_of) {
    const Vector keep = splat(update.keep);
    for_each_vector(update.count, [&](std::size_t at, const auto& part) {
        const Vector change = change_of(load(update.gradient + at, part), at, part);
        store(mul_add(load(update.parameters + at, part), keep, change), update.parameters + at,
              part);
        store(zero(), update.gradient + at, part);
    });
}

[[gnu::flatten]] inline void sgd(const Update& settings) noexcept {
    const Update update = settings;  // A copy cannot alias the stores, so it stays in registers.
    apply_update(update, [&](Vector step, std::size_t at, const auto& part) {
        if (update.first_moment == nullptr) return step;
        float* const velocity = update.first_moment + at;
        step = mul_add(load(velocity, part), splat(update.beta1), step);
        store(step, velocity, part);
        return step;
    });
}

[[gnu::flatten]] inline void adam(const Update& settings) noexcept {
    const Update update = settings;
    apply_update(update, [&](Vector gradient, std::size_t at, const auto& part) {
        const auto average = [&](float* moments, Vector value, float beta) {
            const Vector old = load(moments + at, part);
            const Vector moment = mul_add(value - old, splat(1 - beta), old);
            store(moment, moments + at, part);
            return moment;
        };
        const Vector mean = average(update.first_moment, gradient, update.beta1);
        const Vector power = average(update.second_moment, gradient * gradient, update.beta2);
        return mean * splat(-update.step_size) / (sqrt(power) + splat(update.epsilon));
    });
}

[[gnu::flatten]] inline void add_distance(const Update& settings, const float* anchors,
                                          float factor) noexcept {
    const Update update = settings;
    for_each_vector(update.count, [&](std::size_t at, const auto& part) {
        const Vector distance = load(update.parameters + at, part) - load(anchors + at, part);
        store(mul_add(distance, splat(factor), load(update.gradient + at, part)),
              update.gradient + at, part);
    });
}

[[gnu::flatten]] inline bool all_finite(const float* values, std::size_t count) noexcept {
    // Zero times a value is zero unless that value is infinite or NaN.
    Vector sum = zero();
    for_each_vector(count, [&](std::size_t at, const auto& part) {
        sum = mul_add(load(values + at, part), zero(), sum);
    });
    return first_lane(sum_lanes(sum)) == 0;
}

FEDLING_KERNELS_END
