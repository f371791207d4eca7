#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/spec/random.hpp>
#include <fedling/spec/time.hpp>
#include <fedling/swarm/settings.hpp>
#include <fedling/swarm/team.hpp>

namespace fedling::swarm {

/// The 5x5 LEDs. Bit `5 * row + column` is lit, counting from the top left.
using Screen = std::uint32_t;

/// What is being pressed, touched or grounded: any of the bits below.
using Contacts = std::uint8_t;
inline constexpr Contacts button_a = 1;
inline constexpr Contacts button_b = 2;
inline constexpr Contacts both_buttons = button_a | button_b;
inline constexpr Contacts logo = 4;
inline constexpr Contacts pin_1 = 8;

/// One device of the swarm. Never blocks, allocates or reads a clock.
class Node {
public:
    /// `settings` must be valid. `seed` must differ from device to device, and from start to start.
    Node(const Settings& settings, std::uint64_t seed, Instant now) noexcept;

    /// Takes the contacts, free of bounce, at least whenever they change. Buttons act as they are
    /// let go, since only then is it clear whether both were meant.
    void sense(Contacts contacts, Instant now) noexcept;
    /// Takes anything that the radio has picked up.
    void receive(Bytes packet, Instant now) noexcept;
    /// Returns a packet to broadcast, if one is due. Call it by `deadline()`.
    [[nodiscard]] std::optional<Packet> transmit(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept;

    [[nodiscard]] Screen screen(Instant now) const noexcept;
    /// Store these whenever they change, and start with them next time.
    [[nodiscard]] const Settings& settings() const noexcept { return settings_; }
    [[nodiscard]] const Report& report() const noexcept { return own_; }
    [[nodiscard]] const Team& team() const noexcept { return team_; }

private:
    /// Two pictures that take the screen for a moment, one after the other.
    struct Notice {
        std::array<Screen, 2> pictures{};
        Instant since = 0;
        Instant until = 0;
    };

    // node.cpp: the radio.
    void begin_run(std::uint8_t lesson, std::uint16_t run) noexcept;
    void follow(const Report& report, Instant now) noexcept;
    void keep_copy(const Report& report, Instant now) noexcept;
    void recall(const Report& reminder) noexcept;
    void announce_changes(Instant now) noexcept;
    [[nodiscard]] bool is_on_air() const noexcept;

    // node_learning.cpp
    void think(Instant now) noexcept;
    void answer(Instant now) noexcept;
    void learn(Instant now) noexcept;
    void train(Instant now) noexcept;
    void mark(bool is_right, Instant now) noexcept;
    void skip_what_is_lost(Instant now) noexcept;
    [[nodiscard]] bool is_with_us(Role role, Instant now) const noexcept;
    [[nodiscard]] bool are_at(std::span<const Role> roles, int step, Instant now) const noexcept;

    // node_controls.cpp: the buttons and the LEDs.
    void set_up(Contacts buttons, Instant now) noexcept;
    void count(Contacts buttons) noexcept;
    void conduct(Contacts buttons, Instant now) noexcept;
    void start_afresh(std::uint8_t lesson) noexcept;
    void show(Screen first, Screen second, Milliseconds duration, Instant now) noexcept;
    void show_name(Instant now) noexcept;
    void show_change(float change, Instant now) noexcept;
    [[nodiscard]] Screen output_screen(Instant now) const noexcept;

    [[nodiscard]] const Lesson& plan() const noexcept { return lesson(settings_.lesson); }

    Settings settings_;
    Random random_;
    Report own_;
    Report announced_;  // `own_` when it last changed.
    Team team_;
    Reports copies_{};            // The furthest that each teammate has been in this run.
    std::uint8_t forgetful_ = 0;  // A bit for each teammate that is behind its copy.

    std::uint8_t count_ = 0;
    Contacts contacts_ = 0;
    Contacts pressed_ = 0;  // The buttons that have been down since both were last up.
    bool is_newcomer_ = false;
    bool has_chosen_lesson_ = false;
    Notice notice_;

    Instant quiet_until_ = 0;
    Instant send_at_ = 0;
    Milliseconds repeat_gap_ = 0;
    Instant remind_at_ = never;
    Instant clash_until_ = INT64_MIN;
    Instant skip_at_ = never;
    Instant step_at_ = never;
    Instant stepped_at_ = 0;
    bool trains_slowly_ = false;
};

}  // namespace fedling::swarm
