#pragma once

#include "kernels/activations.hpp"

FEDLING_KERNELS_BEGIN

/// Adds up `loss_of(terms, scale)` over the groups. It gives each lane its sample's loss and writes
/// the gradient; `scale` is zero in the lanes that hold no sample.
template <typename GroupLoss>
[[gnu::always_inline]] inline float total_loss(const Batch& batch, LossTerms terms,
                                               const GroupLoss& loss_of) {
    const bool across_samples = batch.layout == Layout::across_samples;
    const Vector sample_in_group = across_samples ? lane_numbers() : zero();
    const std::size_t size = batch.group_floats();
    Vector total = zero();
    for (std::uint32_t first = 0; first < batch.samples; first += batch.unit) {
        const auto present = sample_in_group < splat(static_cast<float>(batch.samples - first));
        const Vector loss = loss_of(terms, select(present, splat(terms.scale), zero()));
        total = total + select(present, loss, zero());
        terms.logits += size;
        terms.outputs += size;
        terms.targets += size;
        terms.gradient += size;
    }
    return first_lane(across_samples ? sum_lanes(total) : total);
}

/// Works from the logits, so a confident mistake costs what it should rather than log(0).
[[gnu::flatten]] inline float cross_entropy(const Batch& batch, const LossTerms& all) noexcept {
    return total_loss(batch, all, [&](const LossTerms& terms, Vector scale) {
        const Vector mass = sum_over_sample(batch, [&](std::size_t at, const auto& part) {
            return load(terms.targets + at, part);
        });
        // The largest output is 1 / (the sum of the shifted powers).
        const Vector log_total = max_over_sample(batch, terms.logits) +
                                 log(splat(1) / max_over_sample(batch, terms.outputs));
        return sum_over_sample(batch, [&](std::size_t at, const auto& part) {
            const Vector target = load(terms.targets + at, part);
            store((load(terms.outputs + at, part) * mass - target) * scale, terms.gradient + at,
                  part);
            return target * (log_total - load(terms.logits + at, part));
        });
    });
}

/// The mean over each sample's outputs of `loss_of(logit, target, error)`, whose gradient is
/// `slope` times the error.
template <typename ValueLoss>
[[gnu::always_inline]] inline float mean_loss(const Batch& batch, LossTerms all, float slope,
                                              const ValueLoss& loss_of) {
    const auto outputs = static_cast<float>(batch.values);
    all.scale *= slope / outputs;
    const float total = total_loss(batch, all, [&](const LossTerms& terms, Vector scale) {
        return sum_over_sample(batch, [&](std::size_t at, const auto& part) {
            const Vector target = load(terms.targets + at, part);
            const Vector error = load(terms.outputs + at, part) - target;
            store(error * scale, terms.gradient + at, part);
            return loss_of(load(terms.logits + at, part), target, error);
        });
    });
    return total / outputs;
}

[[gnu::flatten]] inline float binary_cross_entropy(const Batch& batch,
                                                   const LossTerms& terms) noexcept {
    return mean_loss(batch, terms, 1, [](Vector logit, Vector target, Vector /*error*/) {
        return max(zero(), logit) - logit * target + log(splat(1) + exp(zero() - abs(logit)));
    });
}

[[gnu::flatten]] inline float squared_error(const Batch& batch, const LossTerms& terms) noexcept {
    return mean_loss(batch, terms, 2, [](Vector /*logit*/, Vector /*target*/, Vector error) {
        return error * error;
    });
}

FEDLING_KERNELS_END
