#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include <fedling/lab/classroom.hpp>

#include "lab/swarm_lines.hpp"

namespace fedling::swarm {

/// The micro:bits on the page, simulated or emulated, and what the page may do with them.
class Desks {
public:
    Desks(std::uint8_t groups, std::uint8_t lesson, float loss, std::uint64_t seed);

    /// Takes in the emulated board at the other end of `line`, until that ends.
    void add_board(Line& line);

    /// Carries out one of the actions in docs/swarm.md. Throws `InputError` for any other.
    void act(std::string_view json);
    [[nodiscard]] Record describe();
    void run_for(Milliseconds duration) { room_.run_for(duration); }

private:
    struct Place {
        Device* device = nullptr;
        bool is_simulated = false;
        /// A device stays at its desk until it has been set up, and then moves to its group's.
        std::uint8_t desk = 0;
    };

    /// Gives each group new devices, as many as the lesson needs.
    void hand_out(std::uint8_t lesson);

    std::uint8_t groups_;
    Random runs_;
    Classroom room_;
    std::map<std::uint64_t, Place> places_;  // By the number that the page knows a device by.
    std::uint64_t next_number_ = 0;
};

}  // namespace fedling::swarm
