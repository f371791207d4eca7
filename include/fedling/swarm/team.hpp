#pragma once

#include <array>
#include <cstdint>

#include <fedling/spec/time.hpp>
#include <fedling/swarm/neuron.hpp>

namespace fedling::swarm {

/// A device that has not been heard for this long is missing. It is ten packets or so.
inline constexpr Milliseconds patience = 3000;

enum class Presence : std::uint8_t { missing, clash, here };

/// One group, as a listener hears it: the latest report from each role.
class Team {
public:
    /// Takes a device's own report, not a reminder. Returns false for a repeat or a straggler.
    bool hear(const Report& report, Instant now) noexcept;

    [[nodiscard]] Presence presence(Role role, Instant now) const noexcept;
    [[nodiscard]] const Report& operator[](Role role) const noexcept {
        return reports_[index_of(role)];
    }
    [[nodiscard]] const Reports& reports() const noexcept { return reports_; }

private:
    struct Seat {
        Instant present_until = INT64_MIN;
        Instant clash_until = INT64_MIN;
    };

    Reports reports_{};
    std::array<Seat, neuron_roles.size()> seats_{};
};

}  // namespace fedling::swarm
