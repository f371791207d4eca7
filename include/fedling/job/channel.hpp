#pragma once

#include <cstdint>
#include <optional>

namespace fedling {

enum class Fading : std::uint8_t { none, rayleigh };

/// What becomes of the bits that the channel damages.
enum class ChannelMode : std::uint8_t {
    errors,      ///< They reach the values. Headers, scales and labels are taken to arrive intact.
    retransmit,  ///< The reliable link notices them, and sends the packet again.
};

/// The radio between a simulation's workers and its leader: BPSK, received as z' = f z + n.
struct JobChannel {
    std::optional<double> snr_db;  ///< The mean Eb/N0. Without it, nothing is modelled.
    Fading fading = Fading::rayleigh;
    ChannelMode mode = ChannelMode::errors;
    std::uint32_t packet_bytes = 244;  ///< The fading is drawn afresh for each packet.

    bool operator==(const JobChannel&) const = default;
};

/// What turns a simulation's bits and processor time into joules.
struct JobEnergy {
    double transmit_watts = 0.001;
    double bandwidth_hz = 100'000;
    double cpu_watts = 10;  ///< Of one busy core. Used only where no counter can be read.

    bool operator==(const JobEnergy&) const = default;
};

}  // namespace fedling
