#include <fedling/swarm/neuron.hpp>

#include <algorithm>
#include <cmath>

#include <fedling/nn/initialize.hpp>

// The engine's own tanh and sigmoid, on plain floats. The lane type has to come first.
#include "kernels/lanes_scalar.hpp"
#include "kernels/vectors.hpp"

namespace fedling::swarm {
namespace {

constexpr std::size_t max_parameters = 4 * max_hidden + 1;

/// An answer counts as sure and right when the output is this near to it.
constexpr float sure_margin = 0.2F;

/// A neuron's place in its layer.
std::size_t unit_of(Role role) noexcept {
    if (role == Role::z) return 0;
    return index_of(role) - (is_input(role) ? 0 : index_of(Role::c));
}

float activate(const Report& neuron) noexcept {
    const std::span<const Layer> layers = lesson(neuron.lesson).layers;
    switch ((neuron.role == Role::z ? layers.back() : layers.front()).activation) {
        case Activation::tanh: return scalar::tanh(neuron.sum + neuron.bias);
        case Activation::sigmoid: return scalar::sigmoid(neuron.sum + neuron.bias);
        default: return says_yes(neuron) ? 1 : 0;
    }
}

}  // namespace

void draw_parameters(Report& neuron) noexcept {
    const Lesson& plan = lesson(neuron.lesson);
    if (!plan.has(neuron.role)) return;

    std::array<float, max_parameters> drawn{};
    std::span<const float> rest = plan.start;
    if (rest.empty()) {
        const Architecture network = plan.architecture();
        initialize_parameters(network, neuron.run,
                              std::span(drawn).first(measure(network)->parameters));
        rest = drawn;
    }
    // Each layer has a row of weights for each of its sources, and then its biases.
    for (std::span<const Role> sources = plan.roles().first(2); sources.front() != Role::z;) {
        const std::span<const Role> sinks = plan.sinks(sources.front());
        for (const Role source : sources) {
            if (source == neuron.role)
                std::copy_n(rest.data(), sinks.size(), neuron.weights.data());
            rest = rest.subspan(sinks.size());
        }
        for (const Role sink : sinks) {
            if (sink == neuron.role) neuron.bias = rest.front();
            rest = rest.subspan(1);
        }
        sources = sinks;
    }
}

void fire(Report& neuron, const Reports& team, Counts counts) noexcept {
    if (is_input(neuron.role)) {
        const std::size_t own = index_of(neuron.role);
        neuron.counts = {};
        neuron.value = neuron.counts[own] = counts[own];
        return;
    }
    neuron.counts = counts;
    neuron.sum = 0;
    for (const Role role : lesson(neuron.lesson).sources(neuron.role)) {
        const Report& source = team[index_of(role)];
        const float value =
            is_input(role) ? static_cast<float>(counts[index_of(role)]) : source.value;
        neuron.sum += value * source.weights[unit_of(neuron.role)];
    }
    neuron.value = activate(neuron);
}

void learn_answer(Report& output, bool answer) noexcept {
    const float error = (answer ? 1.0F : 0.0F) - output.value;
    output.nudge = lesson(output.lesson).learning_rate * error;
    output.bias += output.nudge;
    output.taught = output.counts;
    if (std::fabs(error) >= sure_margin) {
        output.streak = 0;
    } else if (output.streak < max_streak) {
        ++output.streak;
    }
    output.ready = false;
    ++output.step;
}

bool has_learnt(const Report& output) noexcept {
    const Lesson& plan = lesson(output.lesson);
    return plan.teacher == Teacher::examples && output.streak >= plan.example_count() &&
           output.step % plan.example_count() == 0;
}

void learn_from_sinks(Report& neuron, const Reports& team) noexcept {
    const std::span<const Role> sinks = lesson(neuron.lesson).sinks(neuron.role);
    // The counts may have changed since Z judged them, so it is Z's word on them that goes.
    neuron.taught = team[index_of(sinks.front())].taught;
    fire(neuron, team, neuron.taught);

    float blame = 0;
    for (const Role sink : sinks) {
        const float nudge = team[index_of(sink)].nudge;
        float& weight = neuron.weights[unit_of(sink)];
        blame += weight * nudge;
        weight += neuron.value * nudge;
    }
    if (!is_input(neuron.role)) {
        neuron.nudge = blame * (1 - neuron.value * neuron.value);  // The slope of tanh.
        neuron.bias += neuron.nudge;
    }
    neuron.ready = false;
    ++neuron.step;
}

Report predict(Reports team, Counts counts) noexcept {
    Report& output = team[index_of(Role::z)];
    for (const Role role : lesson(output.lesson).sources(Role::z)) {
        fire(team[index_of(role)], team, counts);
    }
    fire(output, team, counts);
    return output;
}

}  // namespace fedling::swarm
