#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <fedling/support/record.hpp>
#include <fedling/swarm/team.hpp>

namespace fedling::swarm {

/// What the teacher knows of a class, from listening alone.
class Monitor {
public:
    /// Takes anything that the radio has picked up.
    void hear(Bytes packet, Instant now);

    [[nodiscard]] const Team& team(std::uint8_t group) const { return groups_.at(group).team; }

    /// A record for each group that has been heard in the last minute: its network, its answers
    /// and who is missing. docs/swarm.md lists the fields.
    [[nodiscard]] std::vector<Record> describe(Instant now) const;

private:
    struct Epoch {
        float total_error = 0;
        std::uint32_t examples = 0;
    };

    struct Group {
        Team team;
        Instant listed_until = INT64_MIN;
        std::vector<Epoch> epochs;
    };

    static void note_error(Group& group, const Report& before);

    std::array<Group, group_count> groups_;
};

}  // namespace fedling::swarm
