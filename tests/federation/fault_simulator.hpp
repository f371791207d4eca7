#pragma once

#include <cstdint>
#include <string>

namespace fedling::rig {

struct FaultReport {
    std::string failure;  ///< Empty if all is well.
    /// Whether every worker finished every round, so that the model was compared with that of a run
    /// without faults. Either way, each update was compared with what it should have been.
    bool complete = false;
    bool abandoned = false;  ///< The leader gave up, and was started again.
    std::uint32_t restarts = 0;
    std::uint32_t streams = 0;
};

/// Runs the real leader, workers and link sessions, in simulated time, over a network and through
/// restarts that follow from `seed`.
[[nodiscard]] FaultReport simulate_faults(std::uint64_t seed);

}  // namespace fedling::rig
