#include "nn/network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

// The C library's log differs between platforms, and would cost firmware the RAM of errno.
#include "kernels/lanes_scalar.hpp"
#include "kernels/vectors.hpp"
#include "nn/shared_groups.hpp"

namespace fedling::engine {
namespace {

/// Marks a sample that has targets instead.
constexpr std::uint32_t no_label = UINT32_MAX;

const Program& program_in(MutableBytes arena) noexcept {
    return *reinterpret_cast<const Program*>(arena.data());
}

/// The buffers follow the program, aligned to a vector.
float* floats_in(MutableBytes arena, const Kernels& kernels) noexcept {
    std::byte* const end = arena.data() + sizeof(Program) + program_in(arena).steps().size_bytes();
    const std::size_t gap =
        -reinterpret_cast<std::uintptr_t>(end) & (kernels.lanes * sizeof(float) - 1);
    return reinterpret_cast<float*>(end + gap);
}

/// Rows of parameters as a model file has them, and how the working copy holds them.
struct ParameterBlock {
    std::size_t rows;
    std::size_t columns;
    std::size_t step;
    bool is_flipped;
};

void copy_rows(const float* in, std::size_t in_step, float* out, std::size_t out_step,
               std::size_t rows, std::size_t columns) noexcept {
    if (in_step == out_step) columns *= std::exchange(rows, 1);
    for (std::size_t row = 0; row < rows; ++row) {
        std::copy_n(in + row * in_step, columns, out + row * out_step);
    }
}

}  // namespace

void Network::prepare(const Plan& plan, MutableBytes arena) noexcept {
    FEDLING_ASSERT(arena.size() >= plan.arena_bytes);
    FEDLING_ASSERT(reinterpret_cast<std::uintptr_t>(arena.data()) % alignof(float) == 0);
    compile(plan, arena.data());
    // The working copy comes last, and the gaps in it must be finite.
    float* const state = floats_in(arena, *plan.kernels) + program_in(arena).gradient;
    std::fill(reinterpret_cast<std::byte*>(state), arena.data() + plan.arena_bytes, std::byte{0});
}

Network::Network(const Plan& plan, MutableBytes arena, Executor* executor) noexcept
    : plan_(plan),
      program_(program_in(arena)),
      steps_(program_.steps()),
      floats_(floats_in(arena, *plan.kernels)),
      pass_{.kernels = *plan.kernels,
            .executor = executor != nullptr && executor->threads() > 1 ? executor : nullptr,
            .band = floats_ + program_.band,
            .transposed = floats_ + program_.transposed} {}

float* Network::working_parameters(float* parameters) const noexcept {
    return has_working_copy(plan_) ? floats_ + program_.working_copy : parameters;
}

template <typename Body>
void Network::for_each_parameter_block(const Body& body) const noexcept {
    if (!has_working_copy(plan_)) return;
    std::size_t flat = 0;
    for (const Step& step : steps_) {
        if (!step.has_weights()) continue;
        float* const working = floats_ + program_.working_copy + step.parameters;
        const std::size_t columns = step.weight_columns();
        body(flat, working,
             ParameterBlock{step.taps(), columns, step.weight_step, step.is_flipped()});
        body(flat + step.weight_count(), working + step.bias_offset(),
             ParameterBlock{step.parameter_rows() - step.taps(), columns, step.weight_step, false});
        flat += step.parameter_rows() * columns;
    }
}

void Network::fill_working_copy(const float* parameters) noexcept {
    for_each_parameter_block([&](std::size_t flat, float* working, const ParameterBlock& block) {
        (block.is_flipped ? pass_.kernels.transpose : copy_rows)(
            parameters + flat, block.columns, working, block.step, block.rows, block.columns);
    });
}

void Network::store_working_copy(float* parameters) const noexcept {
    for_each_parameter_block([&](std::size_t flat, const float* working, ParameterBlock block) {
        const std::size_t flat_step = block.columns;
        if (block.is_flipped) std::swap(block.rows, block.columns);
        (block.is_flipped ? pass_.kernels.transpose : copy_rows)(
            working, block.step, parameters + flat, flat_step, block.rows, block.columns);
    });
}

void Network::anchor(const float* parameters) noexcept {
    for (const Step& step : steps_) {
        if (!step.learns) continue;
        std::copy_n(parameters + step.parameters, step.learnt_floats(), anchors_of(step));
    }
}

float* Network::anchors_of(const Step& step) const noexcept {
    const std::size_t arrays_before = 1 + moments_of(plan_.settings);
    return floats_ + program_.gradient + arrays_before * program_.state_count + step.state;
}

float* Network::logit_offsets() const noexcept {
    return floats_ + program_.labels + plan_.micro_batch;
}

void Network::count_classes(const SampleSource& samples) noexcept {
    const std::span counts(logit_offsets(), plan_.outputs);
    std::ranges::fill(counts, 0.0F);
    for (std::uint32_t row = 0; row < samples.size(); ++row) {
        const Sample sample = samples.read(row, {floats_, scratch_floats(plan_)});
        if (sample.targets.empty()) counts[sample.label] += 1;
        for (std::size_t index = 0; index < sample.targets.size(); ++index) {
            counts[index] += sample.targets[index];
        }
    }
    // Without a floor, nothing would hold down a class that is missing.
    constexpr float floor_share = 0.1F;
    const float least =
        floor_share * static_cast<float>(samples.size()) / static_cast<float>(counts.size());
    for (float& count : counts) count = scalar::log(1 + std::max(count, 0.0F) / least);
}

void Network::add_logit_offsets() noexcept {
    for (std::uint32_t slot = 0; slot < head_.samples; ++slot) {
        float* const logits = output_of(steps_.size() - 1) + head_offset(slot);
        for (std::size_t index = 0; index < plan_.outputs; ++index) {
            logits[index * head_.unit] += logit_offsets()[index];
        }
    }
}

void Network::begin(std::uint32_t samples, std::uint32_t first_sample,
                    std::uint64_t seed) noexcept {
    pass_.samples = samples;
    pass_.first_sample = first_sample;
    pass_.seed = seed;
    head_ = batch_of(pass_.kernels, program_.head_layout, samples, plan_.outputs);
}

Sample Network::load_features(std::uint32_t slot, const SampleSource& source,
                              std::uint32_t row) noexcept {
    // A source that makes its features writes them straight to their place.
    float* const place = floats_ + std::size_t{slot} * plan_.inputs;
    const Sample sample = source.read(row, {place, scratch_floats(plan_)});
    FEDLING_ASSERT(sample.features.size() == plan_.inputs);
    input_ = pass_.samples == 1 ? sample.features.data() : floats_;
    if (pass_.samples > 1 && sample.features.data() != place) {
        std::copy_n(sample.features.data(), plan_.inputs, place);
    }
    return sample;
}

void Network::load_targets(std::uint32_t slot, const Sample& sample) noexcept {
    float* targets = floats_ + program_.targets;
    if (slot == 0) std::fill_n(targets, head_.floats(), 0.0F);
    targets += head_offset(slot);

    std::uint32_t label = sample.label;
    if (!sample.targets.empty()) {
        FEDLING_ASSERT(sample.targets.size() == plan_.outputs);
        for (std::size_t index = 0; index < plan_.outputs; ++index) {
            targets[index * head_.unit] = sample.targets[index];
        }
        label = no_label;
    } else if (plan_.outputs == 1) {
        FEDLING_ASSERT(label < 2);
        *targets = static_cast<float>(label);
    } else {
        FEDLING_ASSERT(label < plan_.outputs);
        targets[std::size_t{label} * head_.unit] = 1;
    }
    std::memcpy(floats_ + program_.labels + slot, &label, sizeof label);
}

void Network::forward(const float* parameters) noexcept {
    const float* in = input_;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        const Step& step = steps_[index];
        const Forward buffers{parameters + step.parameters, in, output_of(index), memo_of(index)};
        if (pass_.executor == nullptr || !forward_shared(pass_, step, buffers)) {
            passes_of(step).forward(pass_, step, buffers);
        }
        in = buffers.out;
    }
    if (balances_classes(plan_)) add_logit_offsets();
    float* const out = floats_ + program_.outputs;
    if (program_.head == Activation::softmax) {
        pass_.kernels.softmax(head_, in, out);
    } else if (program_.head == Activation::sigmoid) {
        pass_.kernels.activate(Activation::sigmoid, in, out, head_.floats());
    }
}

void Network::copy_outputs(float* rows) const noexcept {
    if (head_.layout == Layout::across_outputs) {
        std::copy_n(outputs(), head_.floats(), rows);
    } else {
        change_layout(pass_, {.channels = plan_.outputs}, Layout::across_outputs, outputs(), rows);
    }
}

std::uint32_t Network::count_correct() const noexcept {
    const bool by_groups = may_have_vectors && head_.unit > 1 && plan_.outputs > 1;
    std::uint32_t classes[may_have_vectors ? most_lanes : 1];
    std::uint32_t correct = 0;
    const float* const all = outputs();
    for (std::uint32_t slot = 0; slot < head_.samples; ++slot) {
        const float* const own = all + head_offset(slot);
        const std::uint32_t lane = by_groups ? slot & (head_.unit - 1) : 0;
        if (!by_groups) {
            classes[0] = predicted_class(own, plan_.outputs, head_.unit);
        } else if (lane == 0) {
            pass_.kernels.find_largest(own, plan_.outputs, classes);
        }
        correct +=
            classes[lane] == std::bit_cast<std::uint32_t>(floats_[program_.labels + slot]) ? 1 : 0;
    }
    return correct;
}

bool Network::judge(Loss loss, float scale, Score& score) noexcept {
    const Kernels& kernels = pass_.kernels;
    // When predicting, the last step's own buffer holds the logits.
    float* const gradient = alternating(steps_.size() - (plan_.trains ? 1 : 0));
    const LossTerms terms{logits(), outputs(), floats_ + program_.targets, scale, gradient};
    float total = 0;
    switch (loss) {
        case Loss::cross_entropy: total = kernels.cross_entropy(head_, terms); break;
        case Loss::binary_cross_entropy: total = kernels.binary_cross_entropy(head_, terms); break;
        case Loss::mean_squared_error:
            total = kernels.squared_error(head_, terms);
            if (program_.head == Activation::softmax) {
                kernels.softmax_backward(head_, terms.outputs, gradient);
            } else if (program_.head == Activation::sigmoid) {
                kernels.activate_backward(program_.head, terms.outputs, gradient, head_.floats());
            }
    }

    score.correct += count_correct();
    score.samples += head_.samples;
    score.loss_sum += total;
    return std::isfinite(total);
}

void Network::load_output_gradient(std::span<const float> gradient) noexcept {
    if (!steps_.back().learns && !steps_.back().propagates) return;
    const float scale = gradient_scale(plan_.settings);
    std::ranges::transform(gradient, alternating(steps_.size() - 1),
                           [scale](float value) { return value * scale; });
}

void Network::copy_input_gradient(std::span<float> gradient) const noexcept {
    const float scale = gradient_scale(plan_.settings);
    if (!steps_.front().propagates || scale == 0) {
        std::ranges::fill(gradient, 0.0F);
        return;
    }
    std::transform(alternating(1), alternating(1) + gradient.size(), gradient.begin(),
                   [factor = 1 / scale](float value) { return value * factor; });
}

void Network::backward(float* parameters, const Update* rule) noexcept {
    for (std::size_t index = steps_.size(); index-- > 0;) {
        const Step& step = steps_[index];
        if (!step.learns && !step.propagates) return;
        float* const weights = parameters + step.parameters;
        const Backward buffers{.parameters = weights,
                               .parameter_gradient = step.learns_in_place
                                                         ? weights
                                                         : floats_ + program_.gradient + step.state,
                               .in = index == 0 ? input_ : output_of(index - 1),
                               .out = output_of(index),
                               .memo = memo_of(index),
                               .out_gradient = alternating(index),
                               .in_gradient = alternating(index + 1)};
        if (step.transposes) {
            pass_.kernels.transpose(weights, step.weight_step, pass_.transposed, step.taps(),
                                    step.taps(), step.weight_columns());
        }
        if (pass_.executor == nullptr || !backward_shared(pass_, step, buffers)) {
            passes_of(step).backward(pass_, step, buffers);
        }
        if (rule != nullptr && step.learns && !step.learns_in_place) update(step, weights, *rule);
    }
}

void Network::clear_gradient() noexcept {
    std::fill_n(floats_ + program_.gradient, program_.state_count, 0.0F);
}

void Network::update(const Step& step, float* parameters, Update rule) const noexcept {
    const TrainingSettings& settings = plan_.settings;
    const std::uint32_t moments = moments_of(settings);
    const auto optimizer =
        settings.optimizer == Optimizer::adam ? pass_.kernels.adam : pass_.kernels.sgd;
    const std::size_t count = step.learnt_floats();
    pass_.share_out(count / 2, [&](Share share) {
        const auto [first, length] = share.of(count);
        Update part = rule;
        part.count = length;
        part.parameters = parameters + first;
        part.gradient = floats_ + program_.gradient + step.state + first;
        if (moments > 0) part.first_moment = part.gradient + program_.state_count;
        if (moments > 1) part.second_moment = part.first_moment + program_.state_count;
        if (settings.proximal != 0) {
            pass_.kernels.add_distance(part, anchors_of(step) + first,
                                       settings.proximal * gradient_scale(settings));
        }
        optimizer(part);
    });
}

float* Network::alternating(std::size_t step) const noexcept {
    return floats_ + program_.alternating[step % 2];
}

float* Network::output_of(std::size_t step) const noexcept {
    return steps_[step].keeps_output ? floats_ + steps_[step].kept : alternating(step);
}

float* Network::memo_of(std::size_t step) const noexcept {
    const Step& found = steps_[step];
    if (!found.has_memo) return nullptr;
    if (!found.keeps_output) return floats_ + found.kept;
    const Batch output =
        batch_of(pass_.kernels, found.layout, plan_.micro_batch, found.output.values());
    return floats_ + found.kept + whole_vectors(pass_.kernels, output.floats());
}

const float* Network::logits() const noexcept {
    return output_of(steps_.size() - 1);
}

const float* Network::outputs() const noexcept {
    return program_.head == Activation::linear ? logits() : floats_ + program_.outputs;
}

std::size_t Network::head_offset(std::uint32_t slot) const noexcept {
    const std::uint32_t lane = slot & (head_.unit - 1);
    return std::size_t{slot - lane} * plan_.outputs + lane;
}

}  // namespace fedling::engine
