#pragma once

#include <cstdint>

namespace fedling {

/// What one worker has done in a run, across restarts of either end.
struct WorkerTotals {
    std::uint32_t rounds = 0;  ///< Those that used its update.
    /// Those for which it was chosen and gave nothing usable, or that went on while it was away.
    std::uint32_t missed_rounds = 0;
    double seconds = 0;  ///< From the start of each round to its update; in a simulation, training.
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    std::uint64_t retransmissions = 0;

    bool operator==(const WorkerTotals&) const = default;
};

}  // namespace fedling
