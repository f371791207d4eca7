#pragma once

#include <array>

#include <fedling/swarm/packet.hpp>

/// A neuron's arithmetic. Its state is a report, and so is all that it knows of the others.
namespace fedling::swarm {

/// By role.
using Reports = std::array<Report, neuron_roles.size()>;

/// Takes the neuron's share of the first parameters of its lesson and run.
void draw_parameters(Report& neuron) noexcept;

/// Works out the neuron's value for `counts`. Hidden sources must have done so already.
void fire(Report& neuron, const Reports& team, Counts counts) noexcept;

/// Z's answer.
[[nodiscard]] inline bool says_yes(const Report& output) noexcept {
    return output.sum + output.bias > 0;
}

/// Z's step towards the right answer: the perceptron rule or, for a sigmoid, gradient descent on
/// binary cross-entropy. They are the same formula.
void learn_answer(Report& output, bool answer) noexcept;

/// Whether Z has been sure and right for as many examples as there are.
[[nodiscard]] bool has_learnt(const Report& output) noexcept;

/// Any other neuron's step, once all of its sinks have taken theirs and before its sources do.
void learn_from_sinks(Report& neuron, const Reports& team) noexcept;

/// What Z would report for `counts`, given these weights.
[[nodiscard]] Report predict(Reports team, Counts counts) noexcept;

}  // namespace fedling::swarm
