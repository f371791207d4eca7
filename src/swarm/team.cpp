#include <fedling/swarm/team.hpp>

namespace fedling::swarm {

bool Team::hear(const Report& report, Instant now) noexcept {
    Report& latest = reports_[index_of(report.role)];
    Seat& seat = seats_[index_of(report.role)];
    const bool is_newer = static_cast<std::int8_t>(report.sequence - latest.sequence) > 0;
    if (now < seat.present_until && report.device == latest.device && !is_newer) return false;

    latest = report;
    seat.present_until = now + patience;
    // Only the devices themselves can tell a clash from a restart. One may notice before the other.
    if (report.clash) seat.clash_until = now + patience / 2;
    return true;
}

Presence Team::presence(Role role, Instant now) const noexcept {
    const Seat& seat = seats_[index_of(role)];
    if (now >= seat.present_until) return Presence::missing;
    return now < seat.clash_until || (*this)[role].clash ? Presence::clash : Presence::here;
}

}  // namespace fedling::swarm
