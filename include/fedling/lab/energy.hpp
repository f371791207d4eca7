#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/job/channel.hpp>
#include <fedling/support/record.hpp>

namespace fedling {

/// Transmit power x bits / the channel's capacity.
[[nodiscard]] double transmission_joules(std::uint64_t bits, const JobChannel& channel,
                                         const JobEnergy& energy);

/// The RAPL counters of this machine's processor packages. They count every program's energy.
class EnergyCounter {
public:
    explicit EnergyCounter(const std::filesystem::path& powercap = "/sys/class/powercap");

    /// Since it was made, or nothing if the counters cannot be read, as on most systems they can
    /// only by root. Call it every few minutes, since they wrap around.
    [[nodiscard]] std::optional<double> joules();

private:
    struct Package {
        std::filesystem::path file;
        std::uint64_t range = 0;  // These two are in microjoules.
        std::uint64_t latest = 0;
    };

    std::vector<Package> packages_;
    std::uint64_t microjoules_ = 0;
};

/// The processor's work on each side of a simulated link. "Device" is all the workers together.
struct Computation {
    double device_seconds = 0;
    double leader_seconds = 0;
    double device_joules = 0;
    double leader_joules = 0;
    /// Whether the joules are RAPL's, shared out by time. Otherwise they are time x `cpu_watts`.
    bool is_measured = false;

    [[nodiscard]] std::string_view source() const noexcept {
        return is_measured ? "measured" : "estimated";
    }
};

/// Shares out the calling thread's processor time, as a chess clock does.
class ComputationMeter {
public:
    enum class Party : std::uint8_t { device, leader, neither };

    explicit ComputationMeter(EnergyCounter counter = EnergyCounter());

    /// Puts the time since the last call down to `party`.
    void charge(Party party);
    [[nodiscard]] Computation total(const JobEnergy& energy);

private:
    EnergyCounter counter_;
    double reading_seconds_;
    double charged_until_;
    double counter_read_at_;
    std::array<double, 3> seconds_{};
};

/// What a run over a channel has cost.
struct Costs {
    /// All that was sent: with `retransmit`, also headers, acknowledgements and repeats.
    std::uint64_t bits_up = 0;
    std::uint64_t bits_down = 0;
    std::uint64_t exposed_bits = 0;  ///< Those that the channel could damage.
    std::uint64_t bit_errors = 0;
    double uplink_joules = 0;  ///< These two are always estimates.
    double downlink_joules = 0;
    Computation computation;

    /// As in summary.json.
    [[nodiscard]] Record record() const;
};

/// On one line.
[[nodiscard]] std::string describe(const Costs& costs);

}  // namespace fedling
