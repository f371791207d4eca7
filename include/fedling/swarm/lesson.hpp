#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <fedling/spec/architecture.hpp>

/// The classroom swarm: one neuron on each device, over a broadcast radio. See docs/swarm.md.
namespace fedling::swarm {

inline constexpr std::uint8_t group_count = 10;
inline constexpr std::uint8_t lesson_count = 3;

/// In the order that button A cycles through. A and B are the inputs, Z is the output, and C to F
/// are hidden neurons. The monitor only listens.
enum class Role : std::uint8_t { a, b, z, c, d, e, f, monitor };

inline constexpr std::array neuron_roles{Role::a, Role::b, Role::z, Role::c,
                                         Role::d, Role::e, Role::f};
inline constexpr std::size_t max_hidden = 4;

constexpr std::size_t index_of(Role role) noexcept {
    return static_cast<std::size_t>(role);
}

constexpr bool is_input(Role role) noexcept {
    return role == Role::a || role == Role::b;
}

constexpr char letter_of(Role role) noexcept {
    return "ABZCDEFM"[index_of(role)];
}

/// What A and B hold.
using Counts = std::array<std::uint8_t, 2>;

/// Who says what the answer should have been.
enum class Teacher : std::uint8_t {
    nobody,
    team,      ///< By marking Z's answer right or wrong.
    examples,  ///< Z goes through every pair of counts, again and again.
};

/// All that sets one lesson apart from another. The answer is yes when Z's sum and bias add up to
/// more than 0.
struct Lesson {
    std::uint8_t top_count = 3;  ///< At most 3.
    /// Dense layers: up to `max_hidden` tanh units, if any, and then one unit, which is a sigmoid
    /// or else a plain threshold.
    std::span<const Layer> layers;
    /// The first parameters, in Fedling's flat order. If empty, they are drawn as for any model.
    std::span<const float> start;
    Teacher teacher = Teacher::nobody;
    float learning_rate = 0;
    std::uint16_t goal = 0;  ///< For `examples`: bit N is the right answer to example N.

    [[nodiscard]] Architecture architecture() const noexcept { return {2, layers}; }

    /// The roles that take part.
    [[nodiscard]] std::span<const Role> roles() const noexcept;
    [[nodiscard]] bool has(Role role) const noexcept { return index_of(role) < roles().size(); }
    /// The roles whose values `role` adds up, and those that add up its own.
    [[nodiscard]] std::span<const Role> sources(Role role) const noexcept;
    [[nodiscard]] std::span<const Role> sinks(Role role) const noexcept;

    /// The examples are all pairs of counts, with B's changing fastest.
    [[nodiscard]] std::uint32_t example_count() const noexcept;
    [[nodiscard]] Counts example(std::uint32_t number) const noexcept;
    /// The example for a step of training. Epoch N is shuffled as a `Trainer` would shuffle it,
    /// given `derive_seed(run, N)`.
    [[nodiscard]] std::uint32_t example_at(std::uint16_t run, std::uint16_t step) const noexcept;
    [[nodiscard]] bool answer_to(std::uint32_t number) const noexcept {
        return (goal >> number & 1) != 0;
    }
};

/// `number` is from 1 to `lesson_count`.
[[nodiscard]] const Lesson& lesson(std::uint8_t number) noexcept;

}  // namespace fedling::swarm
