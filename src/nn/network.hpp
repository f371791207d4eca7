#pragma once

#include <cmath>

#include <fedling/nn/samples.hpp>
#include <fedling/nn/score.hpp>
#include <fedling/spec/bytes.hpp>

#include "nn/pass.hpp"

namespace fedling::engine {

/// The optimiser's rule for its next step. Adam's betas are raised by one more power.
inline Update next_rule(const TrainingSettings& settings, float& beta1_power,
                        float& beta2_power) noexcept {
    Update rule{.keep = 1 - settings.learning_rate * settings.weight_decay,
                .beta1 = settings.momentum};
    if (settings.optimizer == Optimizer::adam) {
        beta1_power *= settings.beta1;
        beta2_power *= settings.beta2;
        rule.beta1 = settings.beta1;
        rule.beta2 = settings.beta2;
        rule.epsilon = settings.epsilon;
        rule.step_size = settings.learning_rate * std::sqrt(1 - beta2_power) / (1 - beta1_power);
    }
    return rule;
}

/// Takes micro-batches through the program in an arena. It is a view, and cheap to make.
class Network {
public:
    /// Writes the plan's program into the arena, and zeroes the optimiser's state.
    static void prepare(const Plan& plan, MutableBytes arena) noexcept;

    Network(const Plan& plan, MutableBytes arena, Executor* executor) noexcept;

    /// What `forward` and `backward` take while training: `parameters` or a copy of them.
    [[nodiscard]] float* working_parameters(float* parameters) const noexcept;
    void fill_working_copy(const float* parameters) noexcept;
    void store_working_copy(float* parameters) const noexcept;
    /// Makes the working parameters those that a proximal term pulls towards.
    void anchor(const float* parameters) noexcept;

    /// Works out the offsets that `TrainingSettings::balances_classes` describes.
    void count_classes(const SampleSource& samples) noexcept;

    /// Starts a micro-batch. `first_sample` and `seed` matter to dropout alone.
    void begin(std::uint32_t samples, std::uint32_t first_sample = 0,
               std::uint64_t seed = 0) noexcept;
    /// Reads one of the micro-batch's samples. Slots must be filled in order.
    Sample load_features(std::uint32_t slot, const SampleSource& source,
                         std::uint32_t row) noexcept;
    void load_targets(std::uint32_t slot, const Sample& sample) noexcept;

    /// Takes the whole micro-batch's features from where they are, row-major.
    void borrow_features(const float* features) noexcept { input_ = features; }

    void forward(const float* parameters) noexcept;
    /// Writes the outputs row-major.
    void copy_outputs(float* rows) const noexcept;

    /// Adds the micro-batch to `score`, and leaves `scale` times its loss's gradient for
    /// `backward`. Returns whether the loss is finite.
    bool judge(Loss loss, float scale, Score& score) noexcept;
    /// Adds to the batch's gradient. Given the rule, it then also updates the parameters.
    void backward(float* parameters, const Update* rule) noexcept;
    /// Forgets the micro-batches of a batch that will not be finished.
    void clear_gradient() noexcept;

    /// For a stage: what `backward` starts from in place of `judge`'s, and what it ends with.
    void load_output_gradient(std::span<const float> gradient) noexcept;
    void copy_input_gradient(std::span<float> gradient) const noexcept;

private:
    [[nodiscard]] float* alternating(std::size_t step) const noexcept;
    [[nodiscard]] float* output_of(std::size_t step) const noexcept;
    [[nodiscard]] float* memo_of(std::size_t step) const noexcept;
    [[nodiscard]] float* anchors_of(const Step& step) const noexcept;
    [[nodiscard]] float* logit_offsets() const noexcept;
    void add_logit_offsets() noexcept;
    [[nodiscard]] const float* logits() const noexcept;
    [[nodiscard]] const float* outputs() const noexcept;
    [[nodiscard]] std::uint32_t count_correct() const noexcept;
    /// Where a sample's first output or target is.
    [[nodiscard]] std::size_t head_offset(std::uint32_t slot) const noexcept;
    /// Calls `body(flat, working, block)` for each step's weights, and for what follows them.
    template <typename Body>
    void for_each_parameter_block(const Body& body) const noexcept;
    void update(const Step& step, float* parameters, Update rule) const noexcept;

    const Plan& plan_;
    const Program& program_;
    std::span<const Step> steps_;
    float* floats_;
    Pass pass_;
    const float* input_ = nullptr;
    Batch head_{};
};

}  // namespace fedling::engine
