#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <fedling/federation/messages.hpp>
#include <fedling/nn/trainer.hpp>

namespace fedling {

/// Which piece of training a worker is to do. With the model and the data, it fixes the result.
struct Assignment {
    std::uint64_t seed = 0;
    std::uint32_t epochs = 0;
    float learning_rate = 0;

    Assignment(const message::Job& job, const message::Task& task, std::string_view worker) noexcept
        : seed(derive_seed(derive_seed(derive_seed(job.seed, "local"), task.round), worker)),
          epochs(job.local_epochs),
          learning_rate(job.training.learning_rate * task.rate_share) {}
};

/// A worker's epochs for one round, in slices. The optimiser starts afresh.
class LocalTraining {
public:
    /// Borrows all but the assignment and the plan, as `Trainer` does.
    LocalTraining(const Assignment& assignment, const Plan& plan, std::span<float> parameters,
                  MutableBytes arena, const SampleSource& samples,
                  Executor* executor = nullptr) noexcept;

    /// Trains on about `sample_budget` more samples, or to the end of an epoch.
    [[nodiscard]] Trainer::State advance(std::uint32_t sample_budget) noexcept;

    /// Over all epochs so far.
    [[nodiscard]] std::uint64_t samples_done() const noexcept {
        return std::uint64_t{epoch_} * samples_.size() + score().samples;
    }
    /// Of the latest epoch.
    [[nodiscard]] const Score& score() const noexcept { return trainer_.score(); }

private:
    Assignment assignment_;
    const SampleSource& samples_;
    Trainer trainer_;
    std::uint32_t epoch_ = 0;
};

}  // namespace fedling
