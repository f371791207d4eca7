#include <fedling/federation/split_plan.hpp>

#include <algorithm>

namespace fedling {

Result<SplitPlan, ModelFault> plan_split(Role role, const Architecture& whole,
                                         const TrainingSettings& settings,
                                         const SplitSettings& split,
                                         const PlanOptions& options) noexcept {
    const bool is_worker = role == Role::worker;
    const std::size_t layers = whole.layers.size();
    const auto stage = plan_stage(whole, is_worker ? 0 : split.cut, is_worker ? split.cut : layers,
                                  settings, {.kernels = options.kernels});
    if (!stage) return stage.fault();
    SplitPlan plan{.stage = *stage,
                   .codec = split.codec,
                   .width = is_worker ? stage->outputs : stage->inputs,
                   .outputs = measure_first(whole, layers).output.values()};

    // A peer chooses these sizes, so they are added up where they cannot wrap.
    const std::uint64_t rows = settings.batch_size;
    const std::uint64_t floats =
        rows * (plan.width + plan.outputs) +
        (is_worker ? rows * stage->inputs + plan.outputs : rows * plan.outputs + stage->parameters);
    const std::uint64_t bytes = floats * sizeof(float) + stage->arena_bytes;
    const std::uint64_t budget = std::min<std::uint64_t>(options.budget_bytes, INT32_MAX);
    if (bytes > budget) return ModelFault{ModelFault::Code::out_of_memory, 0, bytes, budget};
    plan.memory_bytes = static_cast<std::size_t>(bytes);
    return plan;
}

}  // namespace fedling
