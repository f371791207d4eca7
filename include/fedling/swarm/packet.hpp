#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/spec/bytes.hpp>
#include <fedling/swarm/lesson.hpp>

namespace fedling::swarm {

using Packet = std::array<std::byte, 32>;

inline constexpr std::uint8_t max_streak = 15;

/// The whole state of one neuron, which is all that it ever sends. So a lost packet is made good
/// by the next, and a repeated one changes nothing.
struct Report {
    std::uint8_t group = 0;
    Role role = Role::a;
    std::uint16_t device = 0;   ///< Drawn at each start, to tell two devices with one role apart.
    std::uint8_t sequence = 0;  ///< Counts the device's packets.

    std::uint8_t lesson = 1;
    std::uint16_t run = 0;   ///< Names one go at the lesson, and seeds it.
    std::uint16_t step = 0;  ///< The examples that this neuron has learnt from.

    bool ready = false;     ///< `value` follows from `counts` and from this step's weights.
    bool training = false;  ///< Z is going through the examples.
    bool clash = false;     ///< The device hears another with its role.
    bool reminder = false;  ///< A teammate is handing this back to a device that has forgotten it.

    Counts counts{};  ///< An input fills in only its own.
    float sum = 0;    ///< Of the weighted values that come in. Only Z sends it.
    float value = 0;
    float bias = 0;
    /// To each sink. A neuron holds the weights that lead out of it, which are the ones that
    /// back-propagation needs there.
    std::array<float, max_hidden> weights{};

    Counts taught{};          ///< The counts of the last step.
    float nudge = 0;          ///< What that step added to the bias: -rate times the gradient.
    std::uint8_t streak = 0;  ///< Z's right answers in a row, up to `max_streak`.

    [[nodiscard]] bool shares_run_with(const Report& other) const noexcept {
        return lesson == other.lesson && run == other.run;
    }

    bool operator==(const Report&) const = default;
};

[[nodiscard]] Packet encode(const Report& report) noexcept;

/// Returns nothing for a packet that is damaged, out of range, or of another program or version.
[[nodiscard]] std::optional<Report> decode(Bytes packet) noexcept;

/// Whether a packet claims to be of `group`: a cheap test to make before `decode`.
[[nodiscard]] bool is_addressed_to(std::uint8_t group, Bytes packet) noexcept;

}  // namespace fedling::swarm
