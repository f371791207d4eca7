#include <fedling/nn/frozen.hpp>

#include <algorithm>
#include <cstring>

#include <fedling/nn/predictor.hpp>

namespace fedling {
namespace {

/// Both parts work in the whole model's arena, so the cache is all the memory that they add.
PlanOptions within(const Plan& whole) noexcept {
    return {.budget_bytes = whole.arena_bytes, .kernels = whole.kernels};
}

Result<Plan, ModelFault> plan_backbone(const Plan& whole) noexcept {
    const auto& [input, layers] = whole.architecture;
    return plan_inference({input, layers.first(frozen_layers(whole.architecture))},
                          whole.micro_batch, within(whole));
}

Result<Plan, ModelFault> plan_head(const Plan& whole) noexcept {
    return plan_training(trainable_part(whole.architecture), whole.settings, within(whole));
}

template <typename T>
std::span<T> array_in(MutableBytes memory, std::size_t count) noexcept {
    return {reinterpret_cast<T*>(memory.data()), count};
}

}  // namespace

Architecture trainable_part(const Architecture& whole) noexcept {
    const std::size_t frozen = frozen_layers(whole);
    return {measure_first(whole, frozen).output, whole.layers.subspan(frozen)};
}

std::uint64_t FrozenCache::memory_bytes(const Plan& whole, std::uint32_t rows,
                                        bool has_labels) noexcept {
    // Looking words up again is as fast as reading them from a cache.
    const auto is_costly = [](const Layer& layer) {
        return layer.units > 0 && layer.type != LayerType::embedding;
    };
    const auto frozen = whole.architecture.layers.first(frozen_layers(whole.architecture));
    const std::size_t scratch_bytes = (whole.inputs + whole.outputs) * sizeof(float);
    if (std::none_of(frozen.begin(), frozen.end(), is_costly) ||
        whole.arena_bytes < scratch_bytes || !plan_backbone(whole) || !plan_head(whole)) {
        return 0;
    }
    const std::uint64_t width = trainable_part(whole.architecture).input.values();
    return rows * (width + (has_labels ? 1 : whole.outputs)) * sizeof(float);
}

FrozenCache::FrozenCache(const Plan& whole, std::uint32_t rows, bool has_labels,
                         MutableBytes memory) noexcept
    : backbone_(*plan_backbone(whole)),
      head_(*plan_head(whole)),
      features_(array_in<float>(memory, std::size_t{rows} * head_.inputs)),
      answers_(
          memory.subspan(features_.size_bytes(),
                         std::size_t{rows} * (has_labels ? 1 : head_.outputs) * sizeof(float))),
      samples_(has_labels
                   ? ArraySource(features_, array_in<std::uint32_t>(answers_, rows))
                   : ArraySource(rows, features_,
                                 array_in<float>(answers_, answers_.size() / sizeof(float)))) {}

void FrozenCache::fill(const SampleSource& rows, std::span<const float> parameters,
                       MutableBytes arena, std::uint32_t budget, Executor* executor) noexcept {
    const std::size_t width = head_.inputs;
    const std::uint32_t count = std::min(budget, samples_.size() - filled_);
    Predictor(backbone_, parameters.first(backbone_.parameters), arena, executor)
        .predict(rows, filled_, features_.subspan(filled_ * width, count * width));
    for (const std::uint32_t end = filled_ + count; filled_ < end; ++filled_) {
        const Sample sample =
            rows.read(filled_, array_in<float>(arena, arena.size() / sizeof(float)));
        const Bytes answer = sample.targets.empty() ? std::as_bytes(std::span(&sample.label, 1))
                                                    : std::as_bytes(sample.targets);
        std::memcpy(&answers_[filled_ * answer.size()], answer.data(), answer.size());
    }
}

}  // namespace fedling
