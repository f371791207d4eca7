#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/runtime/federation.hpp>

#include "runtime/held_out.hpp"

namespace fedling {

/// The updates that were not used since the last round ended.
struct Rejections {
    std::uint64_t count = 0;
    std::vector<RejectedUpdate> first;
};

/// Gathers from a leader's events what its round's report needs.
struct RoundNotes {
    Rejections rejections;
    ScoreBoard scores;

    /// Returns false for an event that is not worth a line in the log.
    bool note(const LeaderEvent& event);
    /// Of the round just finished, without the test set, the bytes and the time. Empties the notes.
    [[nodiscard]] RoundReport take_report(const LeaderProtocol& leader, std::uint32_t rounds,
                                          Task task);
};

/// The line that tells a leader's user about an event, or none if it is routine. `address` is that
/// of the event's connection.
[[nodiscard]] std::string describe(const LeaderEvent& event, const LeaderProtocol& leader,
                                   const FederationSettings& settings, const std::string& address);

/// Why a leader that has ended did not finish. `resumable` says whether it has a checkpoint.
[[nodiscard]] Diagnosis describe_failure(const LeaderProtocol& leader,
                                         const FederationSettings& settings,
                                         const Rejections& rejections, bool resumable);

}  // namespace fedling
