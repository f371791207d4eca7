#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/kernels/targets.hpp>
#include <fedling/spec/training.hpp>

namespace fedling {

struct PlanOptions {
    /// The largest arena that the caller can supply. A tight budget makes the plan take each batch
    /// in smaller parts, which changes the result by rounding only. Batch norm rules that out.
    std::size_t budget_bytes = SIZE_MAX;
    const Kernels* kernels = supported_kernels();
    /// Promises a source that never writes to its scratch, such as one of rows in flash. A
    /// micro-batch of one sample then needs no room for it.
    bool rows_in_place = false;
};

/// A checked model and the memory that running it takes. It borrows the layers.
struct Plan {
    Architecture architecture;
    TrainingSettings settings;
    const Kernels* kernels = nullptr;
    bool trains = false;
    bool rows_in_place = false;
    std::uint8_t layers_before = 0;  ///< Of the whole model, if this is a stage of it.
    std::uint8_t layers_after = 0;
    std::uint32_t micro_batch = 0;  ///< Samples that go through the network together.
    std::uint32_t inputs = 0;
    std::uint32_t outputs = 0;
    std::uint32_t parameters = 0;
    /// All working memory, optimiser state included, apart from the parameters themselves. The
    /// arena must be aligned for a float.
    std::size_t arena_bytes = 0;
};

/// Plans for a `Trainer`.
Result<Plan, ModelFault> plan_training(const Architecture& architecture,
                                       const TrainingSettings& settings,
                                       const PlanOptions& options = {}) noexcept;

/// Plans for a `Stage` of the layers from `first` to before `end`, which are some of the model's
/// but not all. The plan's architecture and sizes are those of these layers alone.
Result<Plan, ModelFault> plan_stage(const Architecture& architecture, std::size_t first,
                                    std::size_t end, const TrainingSettings& settings,
                                    const PlanOptions& options = {}) noexcept;

/// Plans for a `Predictor` that is usually given `batch_size` samples at a time, or more. The
/// layers may be any run of a model's that has weights.
Result<Plan, ModelFault> plan_inference(const Architecture& architecture, std::uint32_t batch_size,
                                        const PlanOptions& options = {}) noexcept;

}  // namespace fedling
