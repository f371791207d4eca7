#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include <fedling/nn/frozen.hpp>

#include "runtime/buffer.hpp"

namespace fedling {

/// What a trainer is given.
struct Lesson {
    const Plan& plan;
    std::span<float> parameters;
    const SampleSource& samples;
};

/// Keeps the outputs of frozen layers from one epoch or round to the next, if there is room.
class FeatureStore {
public:
    /// For a machine that states no limit: a quarter of its memory, and at most 1 GiB.
    [[nodiscard]] static std::size_t usual_limit_bytes() noexcept;

    FeatureStore(bool has_labels, std::size_t limit_bytes) noexcept
        : has_labels_(has_labels), limit_bytes_(limit_bytes) {}

    /// Returns the head of `whole` with the stored features, or else `whole`. Each call has the
    /// same rows and frozen weights. It gives up for now if `goes_on`, which is asked often, says
    /// so.
    [[nodiscard]] Lesson shorten(const Lesson& whole, MutableBytes arena, Executor* executor,
                                 const std::function<bool()>& goes_on = {});

private:
    bool has_labels_;
    std::size_t limit_bytes_;
    Buffer memory_;
    std::optional<FrozenCache> cache_;
};

}  // namespace fedling
