#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <fedling/runtime/checkpoint.hpp>
#include <fedling/runtime/early_stopper.hpp>

namespace fedling {

/// A federation's early stopping: when to stop, and which round's model to end with.
class BestRound {
public:
    /// With `lags`, a round's loss is that of the model that it began with, as the workers' is.
    BestRound(EarlyStopping rule, bool lags) noexcept : stopper_(rule), lags_(lags) {}

    [[nodiscard]] bool is_on() const noexcept { return stopper_.is_on(); }
    [[nodiscard]] bool should_stop() const noexcept { return stopper_.should_stop(); }
    [[nodiscard]] const Checkpoint::Best& best() const noexcept { return best_; }

    /// Takes each round's loss, if it has one, and the model that it left. Round 0 has no loss.
    void note(std::uint32_t round, std::optional<double> loss, const std::vector<float>& model) {
        if (loss && stopper_.note(*loss)) {
            best_ = lags_ ? Checkpoint::Best{round - 1, earlier_} : Checkpoint::Best{round, model};
        }
        if (lags_) earlier_ = model;
    }

    /// Takes the losses of the rounds so far, and what the checkpoint holds.
    void resume(std::span<const double> losses, Checkpoint::Best best,
                const std::vector<float>& model) {
        for (const double loss : losses) stopper_.note(loss);
        best_ = std::move(best);
        if (lags_) earlier_ = model;
    }

    /// Whether to end with `best` in place of the model of `last_round`. If the loss lags and was
    /// still falling, the last model is the better bet, though it has no score yet.
    [[nodiscard]] bool beats(std::uint32_t last_round) const noexcept {
        return !best_.parameters.empty() && best_.round + (lags_ ? 1 : 0) < last_round;
    }

private:
    EarlyStopper stopper_;
    bool lags_;
    Checkpoint::Best best_;
    std::vector<float> earlier_;
};

}  // namespace fedling
