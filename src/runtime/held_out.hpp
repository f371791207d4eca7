#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <fedling/data/schema.hpp>
#include <fedling/federation/messages.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/runtime/federation.hpp>

/// Scores on the workers' held-out rows, from where they are made to where they are reported.
namespace fedling {

/// Scores `parameters` in the arena of `training`, which must be idle, so that it takes no more.
[[nodiscard]] Evaluation score_held_out(const Plan& training, std::span<const float> parameters,
                                        MutableBytes arena, const SampleSource& samples,
                                        const Schema& schema, Executor* executor);

[[nodiscard]] message::Score message_of(const Evaluation& score);

/// Collects the latest score of each worker.
class ScoreBoard {
public:
    void add(std::string_view worker, const message::Score& score) {
        scores_[std::string(worker)] = score;
    }
    /// Empties the board. Returns nothing if it was empty.
    [[nodiscard]] std::optional<HeldOutScores> take(Task task);

private:
    std::map<std::string, message::Score> scores_;
};

}  // namespace fedling
