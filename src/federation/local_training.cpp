#include <fedling/federation/local_training.hpp>

namespace fedling {

LocalTraining::LocalTraining(const Assignment& assignment, const Plan& plan,
                             std::span<float> parameters, MutableBytes arena,
                             const SampleSource& samples, Executor* executor) noexcept
    : assignment_(assignment), samples_(samples), trainer_(plan, parameters, arena, executor) {
    trainer_.set_learning_rate(assignment_.learning_rate);
    trainer_.begin_epoch(samples_, derive_seed(assignment_.seed, epoch_));
}

Trainer::State LocalTraining::advance(std::uint32_t sample_budget) noexcept {
    const Trainer::State state = trainer_.advance(sample_budget);
    if (state != Trainer::State::finished || epoch_ + 1 >= assignment_.epochs) return state;
    trainer_.begin_epoch(samples_, derive_seed(assignment_.seed, ++epoch_));
    return Trainer::State::running;
}

}  // namespace fedling
