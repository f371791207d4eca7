#include <fedling/nn/plan.hpp>

#include <algorithm>

#include "nn/program.hpp"

namespace fedling {
namespace {

/// Offsets into the arena are 32-bit counts of floats.
constexpr std::uint64_t largest_arena_bytes = std::uint64_t{UINT32_MAX} * sizeof(float);

/// About half of `samples`, in whole vectors where there are that many.
std::uint32_t halved(std::uint32_t samples, std::uint32_t lanes) noexcept {
    const std::uint32_t half = (samples + 1) / 2;
    return samples > lanes ? (half + lanes - 1) / lanes * lanes : half;
}

bool learns_with(const Architecture& architecture, LayerType type) noexcept {
    return std::ranges::any_of(architecture.layers, [type](const Layer& layer) {
        return layer.type == type && !layer.frozen;
    });
}

std::uint64_t usable(std::size_t budget_bytes) noexcept {
    return std::min<std::uint64_t>(budget_bytes, largest_arena_bytes);
}

Result<Plan, ModelFault> fit_whole_batch(Plan& plan, std::size_t budget_bytes) noexcept {
    plan.micro_batch = plan.settings.batch_size;
    const std::uint64_t bytes = engine::compile(plan);
    if (bytes > usable(budget_bytes)) {
        return ModelFault{ModelFault::Code::out_of_memory, 0, bytes, usable(budget_bytes)};
    }
    plan.arena_bytes = static_cast<std::size_t>(bytes);
    return plan;
}

/// Picks the largest micro-batch whose activations stay in the cache and within the budget.
Result<Plan, ModelFault> fit(Plan& plan, std::uint32_t batch_size,
                             std::size_t budget_bytes) noexcept {
    const std::uint32_t lanes = plan.kernels->lanes;
    const std::uint64_t budget = usable(budget_bytes);
    // Each micro-batch passes over the weights, so large ones call for larger micro-batches.
    const std::uint64_t parameter_bytes = std::uint64_t{plan.parameters} * sizeof(float);
    const std::uint64_t state_bytes =
        plan.trains ? parameter_bytes * (1 + engine::state_arrays(plan.settings)) : 0;
    const std::uint64_t cached_bytes =
        state_bytes + std::max<std::uint64_t>(768 << 10, 2 * parameter_bytes);
    // Given a whole batch, plain SGD touches only the rows of an embedding that it uses.
    const bool is_sparse = plan.trains && learns_with(plan.architecture, LayerType::embedding);
    const std::uint32_t most_samples = is_sparse ? batch_size : 256;

    const auto bytes_with = [&plan](std::uint32_t micro_batch) {
        plan.micro_batch = micro_batch;
        return engine::compile(plan);
    };
    const std::uint32_t fastest = std::min(batch_size, most_samples);
    // Without vectors, more samples at a time are hardly faster, so memory decides. A whole batch
    // can be the smaller, because plain SGD then needs no gradient buffer.
    std::uint32_t samples = fastest;
    if (lanes == 1 && bytes_with(1) < bytes_with(fastest)) samples = 1;

    std::uint64_t smallest = UINT64_MAX;
    for (;; samples = halved(samples, lanes)) {
        const std::uint64_t bytes = bytes_with(samples);
        if (bytes <= budget && (bytes <= cached_bytes || samples <= lanes || lanes == 1)) {
            plan.arena_bytes = static_cast<std::size_t>(bytes);
            return plan;
        }
        smallest = std::min(smallest, bytes);
        if (samples == 1) return ModelFault{ModelFault::Code::out_of_memory, 0, smallest, budget};
    }
}

Plan plan_of(const Architecture& architecture, const ModelSizes& sizes,
             const PlanOptions& options) noexcept {
    return {.architecture = architecture,
            .kernels = options.kernels,
            .rows_in_place = options.rows_in_place,
            .inputs = architecture.input.values(),
            .outputs = sizes.output.values(),
            .parameters = sizes.parameters};
}

}  // namespace

Result<Plan, ModelFault> plan_training(const Architecture& architecture,
                                       const TrainingSettings& settings,
                                       const PlanOptions& options) noexcept {
    const auto sizes = measure(architecture);
    if (!sizes) return sizes.fault();
    if (const auto fault = check(settings, architecture)) return *fault;
    Plan plan = plan_of(architecture, *sizes, options);
    plan.settings = settings;
    plan.trains = true;
    if (learns_with(architecture, LayerType::batch_norm)) {
        return fit_whole_batch(plan, options.budget_bytes);
    }
    return fit(plan, settings.batch_size, options.budget_bytes);
}

Result<Plan, ModelFault> plan_stage(const Architecture& architecture, std::size_t first,
                                    std::size_t end, const TrainingSettings& settings,
                                    const PlanOptions& options) noexcept {
    const std::size_t layers = architecture.layers.size();
    FEDLING_ASSERT(first < end && end <= layers && end - first < layers);
    if (const auto sizes = measure(architecture); !sizes) return sizes.fault();
    if (const auto fault = check(settings, architecture)) return *fault;
    const ModelSizes before = measure_first(architecture, first);
    const Architecture part{before.output, architecture.layers.subspan(first, end - first)};
    Plan plan = plan_of(part, measure_first(part, end - first), options);
    plan.settings = settings;
    plan.trains = end > frozen_layers(architecture);
    plan.layers_before = static_cast<std::uint8_t>(first);
    plan.layers_after = static_cast<std::uint8_t>(layers - end);
    return fit_whole_batch(plan, options.budget_bytes);
}

Result<Plan, ModelFault> plan_inference(const Architecture& architecture, std::uint32_t batch_size,
                                        const PlanOptions& options) noexcept {
    const auto sizes = measure(architecture);
    if (!sizes) return sizes.fault();
    Plan plan = plan_of(architecture, *sizes, options);
    return fit(plan, std::max<std::uint32_t>(batch_size, 1), options.budget_bytes);
}

}  // namespace fedling
