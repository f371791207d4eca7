#include "quantize/chain.hpp"

#include <utility>

#include <fedling/support/model_fault.hpp>

namespace fedling::fixed {

void Batch::fill(const SampleSource& samples, const Permutation& order, std::uint32_t first,
                 std::uint32_t count, std::span<float> scratch) {
    features.clear();
    labels.clear();
    targets.clear();
    for (std::uint32_t place = first; place < std::min(first + count, order.size()); ++place) {
        const Sample sample = samples.read(order[place], scratch);
        features.insert(features.end(), sample.features.begin(), sample.features.end());
        targets.insert(targets.end(), sample.targets.begin(), sample.targets.end());
        if (sample.targets.empty()) labels.push_back(sample.label);
    }
}

Chain::Chain(const Blocks& blocks, const TrainingSettings& settings)
    : blocks_(blocks),
      links_(blocks.list.size() + 1),
      scratch_(blocks.input_shape.values() + values_in(blocks.list.back().form.output)) {
    std::vector<std::size_t> ends;
    for (const Block& block : blocks.list) {
        if (block.form.type == FEDLING_FIXED_DENSE) layers_.push_back(flatten());
        layers_.push_back(block.layer);
        ends.push_back(layers_.size());
    }
    layers_.insert(layers_.end(), {flatten(), activation_layer(blocks.omitted)});
    ends.push_back(layers_.size());

    for (std::size_t index = 0; index < links_.size(); ++index) {
        Link& link = links_[index];
        if (index < blocks.list.size()) {
            link.parameters = blocks.list[index].parameters;
            if (blocks.list[index].form.type == FEDLING_FIXED_SCALE) continue;
        }
        const std::size_t first = index == 0 ? 0 : ends[index - 1];
        const auto plan = plan_stage({blocks.input_shape, layers_}, first, ends[index], settings);
        if (!plan) throw InputError(describe(plan.fault()));
        link.arena.resize(plan->arena_bytes);
        link.stage.emplace(*plan, link.parameters, link.arena);
    }
    begin_epoch(settings.learning_rate);
}

void Chain::begin_epoch(float learning_rate) {
    for (Link& link : links_) {
        if (!link.stage) continue;
        link.stage->begin_epoch(0);  // Blocks have no dropout to seed.
        link.stage->set_learning_rate(learning_rate);
    }
}

std::span<const float> Chain::forward(std::size_t block, std::span<const float> inputs) {
    const Block& own = blocks_.list[block];
    Link& link = links_[block];
    link.outputs.resize(inputs.size() / values_in(own.form.input) * values_in(own.form.output));
    link.gradient.resize(block == 0 ? 0 : inputs.size());
    if (link.stage) {
        link.stage->forward(inputs, link.outputs);
        return link.outputs;
    }
    const std::size_t channels = own.form.output[2];
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const std::size_t channel = index % channels;
        const float value =
            inputs[index] * link.parameters[channel] + link.parameters[channels + channel];
        link.outputs[index] =
            own.layer.activation == Activation::relu ? std::max(value, 0.0F) : value;
    }
    return link.outputs;
}

std::optional<std::span<float>> Chain::judge(std::span<const float> outputs, const Batch& batch) {
    Link& last = links_.back();
    last.gradient.resize(outputs.size());
    if (!last.stage->learn(outputs, {batch.labels, batch.targets}, last.gradient)) return {};
    return last.gradient;
}

std::span<float> Chain::backward(std::size_t block, std::span<const float> gradient) {
    const Block& own = blocks_.list[block];
    Link& link = links_[block];
    if (link.stage) {
        link.stage->backward(gradient, link.gradient);
        static_cast<void>(link.stage->write_parameters());  // The next loss shows a divergence.
        return link.gradient;
    }
    for (std::size_t index = 0; index < link.gradient.size(); ++index) {
        const bool is_cut = own.layer.activation == Activation::relu && link.outputs[index] <= 0;
        link.gradient[index] =
            is_cut ? 0 : gradient[index] * link.parameters[index % own.form.output[2]];
    }
    return link.gradient;
}

void Chain::set_parameters(std::size_t block, std::span<const float> parameters) {
    Link& link = links_[block];
    std::ranges::copy(parameters, link.parameters.begin());
    if (link.stage) link.stage->read_parameters();
}

}  // namespace fedling::fixed
