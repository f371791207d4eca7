#include "runtime/leader_log.hpp"

#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "runtime/parting_words.hpp"

namespace fedling {
namespace {

std::string joined(const LeaderEvent& event, const LeaderProtocol& leader,
                   const FederationSettings& settings, const std::string& who) {
    std::string line = fmt::format("{} joined with {}", who, counted(event.rows, "row"));
    if (event.memory_bytes != 0) line += fmt::format(" and {} bytes of memory", event.memory_bytes);
    if (leader.phase() <= LeaderProtocol::Phase::pooling) {
        line += fmt::format(" ({} of {})", leader.gathered(), settings.workers);
    }
    return line;
}

std::string parted(const LeaderEvent& event, const std::string& who) {
    const Parting reason = event.parting.reason;
    if (reason == Parting::finished) return {};
    const Diagnosis why = describe(event.parting);
    const bool refused = !event.by_worker && reason != Parting::replaced &&
                         (is_bad_input(reason) || reason == Parting::no_room);
    std::string line = fmt::format("{} {}: {}", who, refused ? "was refused" : "left", why.cause);
    if (!why.fix.empty() && reason != Parting::replaced) line += fmt::format(" (fix: {})", why.fix);
    return line;
}

Diagnosis all_rejected(const Rejections& rejections) {
    const RejectedUpdate& example = rejections.first.front();
    const bool diverged = example.reason == Rejection::diverged ||
                          example.reason == Rejection::not_finite ||
                          example.reason == Rejection::out_of_range;
    return {.cause = fmt::format(
                "no quorum is possible with {} refused, starting with that of {}, because {}",
                counted(rejections.count, "update"), in_quotes(example.worker),
                describe(example.reason)),
            .fix = std::string(diverged ? divergence_fix : "check the workers' programs")};
}

}  // namespace

bool RoundNotes::note(const LeaderEvent& event) {
    if (event.type == LeaderEvent::Type::scored) scores.add(event.worker, event.score);
    if (event.type != LeaderEvent::Type::update_rejected) {
        return event.type != LeaderEvent::Type::scored;
    }
    // A worker that sends nothing but bad updates must not fill the memory or the log.
    constexpr std::uint64_t most_listed = 100;
    if (++rejections.count > most_listed) return false;
    rejections.first.push_back({std::string(event.worker), event.rejection});
    return true;
}

RoundReport RoundNotes::take_report(const LeaderProtocol& leader, std::uint32_t rounds, Task task) {
    const RoundResult result = leader.result();
    const auto examples = static_cast<double>(result.examples);
    RoundReport report{.round = leader.rounds_done(),
                       .rounds = rounds,
                       .chosen = result.chosen,
                       .updates = result.updates,
                       .examples = result.examples,
                       .train_loss = result.loss_sum / examples,
                       .held_out = scores.take(task),
                       .rejected_updates = std::exchange(rejections.count, 0),
                       .rejected = std::exchange(rejections.first, {})};
    if (task == Task::classification) {
        report.train_accuracy = static_cast<double>(result.correct) / examples;
    }
    return report;
}

std::string describe(const LeaderEvent& event, const LeaderProtocol& leader,
                     const FederationSettings& settings, const std::string& address) {
    if (event.type == LeaderEvent::Type::update_accepted) return {};
    std::string who = event.worker.empty() ? "a peer" : "worker " + in_quotes(event.worker);
    if (!address.empty()) who += " at " + address;
    const std::uint32_t round = leader.rounds_done() + 1;
    switch (event.type) {
        case LeaderEvent::Type::joined: return joined(event, leader, settings, who);
        case LeaderEvent::Type::parted: return parted(event, who);
        case LeaderEvent::Type::lapsed:
            return fmt::format("{} has been away for {}; going on without it", who,
                               in_seconds(settings.worker_timeout));
        case LeaderEvent::Type::rows_changed:
            if (event.rows == 0) return who + " has nothing to train on; going on without it";
            return fmt::format("{} now has {}", who, counted(event.rows, "row"));
        case LeaderEvent::Type::update_rejected:
            return fmt::format("round {}: the update of {} was refused: {}", round, who,
                               describe(event.rejection));
        case LeaderEvent::Type::below_quorum:
            return fmt::format("round {} needs {}, and too few are here; waiting up to {} for more",
                               round, counted(leader.round().fewest_workers(), "worker"),
                               in_seconds(settings.abandon_after));
        case LeaderEvent::Type::fell_back:
            return who + " has too little memory for the codec, and uses float32";
        default: return {};
    }
}

Diagnosis describe_failure(const LeaderProtocol& leader, const FederationSettings& settings,
                           const Rejections& rejections, bool resumable) {
    Diagnosis why{.cause = "the leader was stopped",
                  .fix = resumable ? "run the same command again to resume" : ""};
    if (leader.phase() == LeaderProtocol::Phase::all_rejected && !rejections.first.empty()) {
        why = all_rejected(rejections);
    } else if (leader.phase() == LeaderProtocol::Phase::unusable_model) {
        why = {.cause = "the strategy made a weight that is not finite, or is out of range",
               .fix = "check the strategy's arithmetic"};
    } else if (leader.phase() != LeaderProtocol::Phase::stopped) {
        why.cause = fmt::format(
            "the workers are gone: for {} there were fewer than the {} that a "
            "round needs",
            in_seconds(settings.abandon_after), leader.round().fewest_workers());
    }
    if (leader.rounds_done() < settings.rounds) {
        why.place = fmt::format("round {}", leader.rounds_done() + 1);
    }
    return why;
}

}  // namespace fedling
