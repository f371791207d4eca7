#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include <fedling/federation/messages.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/spec/random.hpp>

namespace fedling {

/// Names a model by its bits. Never 0.
inline std::uint64_t model_id(std::span<const float> model) noexcept {
    return digest(std::as_bytes(model)) | 1;
}

/// Never 0. With it, a worker that has added up deltas proves that it has the leader's model.
inline std::uint64_t task_id(std::uint64_t agreement, const message::Task& task,
                             std::uint64_t model) noexcept {
    const std::uint64_t occasion = derive_seed(derive_seed(agreement, task.round), task.is_final);
    const auto rate = std::bit_cast<std::uint32_t>(task.rate_share);
    return derive_seed(derive_seed(occasion, rate), model) | 1;
}

}  // namespace fedling
