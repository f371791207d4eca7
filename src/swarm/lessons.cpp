#include <fedling/swarm/lesson.hpp>

#include <fedling/spec/assert.hpp>
#include <fedling/spec/random.hpp>

namespace fedling::swarm {
namespace {

constexpr std::array perceptron{dense(1)};
/// A's weight, B's weight, and a bias that makes the threshold 6.
constexpr std::array perceptron_start{1.0F, 2.0F, -6.0F};
/// From Glorot's smaller weights, XOR takes twice as long and stalls more often.
constexpr DenseOptions wide_start{.initializer = Initializer::he_uniform};
constexpr std::array two_layers{dense(max_hidden, Activation::tanh, wide_start),
                                dense(1, Activation::sigmoid, wide_start)};

constexpr std::array<Lesson, lesson_count> lessons{{
    {.layers = perceptron, .start = perceptron_start},
    // A rate of 1 keeps the weights whole, so that children can check the sums.
    {.layers = perceptron, .start = perceptron_start, .teacher = Teacher::team, .learning_rate = 1},
    {.top_count = 1,
     .layers = two_layers,
     .teacher = Teacher::examples,
     .learning_rate = 0.5F,
     .goal = 0b0110},
}};

constexpr std::span<const Role> inputs = std::span(neuron_roles).first(2);
constexpr std::span<const Role> output = std::span(neuron_roles).subspan(2, 1);
constexpr std::size_t first_hidden = index_of(Role::c);

std::span<const Role> hidden_or(const Lesson& lesson, std::span<const Role> otherwise) noexcept {
    const std::span<const Role> hidden = lesson.roles().subspan(first_hidden);
    return hidden.empty() ? otherwise : hidden;
}

}  // namespace

const Lesson& lesson(std::uint8_t number) noexcept {
    FEDLING_ASSERT(number >= 1 && number <= lesson_count);
    return lessons[number - 1];
}

std::span<const Role> Lesson::roles() const noexcept {
    return std::span(neuron_roles).first(first_hidden + (layers.size() > 1 ? layers[0].units : 0));
}

std::span<const Role> Lesson::sources(Role role) const noexcept {
    if (is_input(role) || !has(role)) return {};
    return role == Role::z ? hidden_or(*this, inputs) : inputs;
}

std::span<const Role> Lesson::sinks(Role role) const noexcept {
    if (role == Role::z || !has(role)) return {};
    return is_input(role) ? hidden_or(*this, output) : output;
}

std::uint32_t Lesson::example_count() const noexcept {
    return (top_count + 1U) * (top_count + 1U);
}

Counts Lesson::example(std::uint32_t number) const noexcept {
    return {static_cast<std::uint8_t>(number / (top_count + 1U)),
            static_cast<std::uint8_t>(number % (top_count + 1U))};
}

std::uint32_t Lesson::example_at(std::uint16_t run, std::uint16_t step) const noexcept {
    const std::uint32_t count = example_count();
    return Permutation(count, derive_seed(run, step / count))[step % count];
}

}  // namespace fedling::swarm
