#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/roster.hpp>
#include <fedling/federation/strategy.hpp>
#include <fedling/spec/federation.hpp>

namespace fedling {

/// Who takes part in a round, whose turn it is, and when the round is over. It moves no bytes.
class Round {
public:
    enum class Standing : std::uint8_t {
        out,     ///< Not chosen.
        queued,  ///< Chosen, but not yet given the task.
        working,
        delivered,  ///< Its update is whole and valid, and waits for its turn.
        folded,
        missed,
    };

    Round(Carver& memory, std::uint32_t workers, const FederationSettings& settings,
          Strategy::Order order) noexcept;

    /// Call it for each worker before any of the functions below.
    void introduce(WorkerId worker) noexcept;

    /// Comes before the first attempt at each round.
    void renew() noexcept { ++serial_; }
    /// Has `strategy` choose among the active workers that have not failed in round `number`.
    /// There must be one. A turn that an earlier attempt folded is in the model, and stays
    /// `folded`.
    void begin(std::uint32_t number, std::uint64_t seed, const Roster& roster,
               Strategy& strategy) noexcept;
    /// Chooses every active worker, all at once, to hand them the final model.
    void begin_farewell(const Roster& roster) noexcept;

    /// A worker whose turn has come to be given the task. It is now `working`.
    [[nodiscard]] std::optional<WorkerId> next_to_start() noexcept;
    /// A worker whose update's turn has come. It is now `folded`.
    [[nodiscard]] std::optional<WorkerId> next_to_fold() noexcept;

    /// For a worker that is `working`.
    void deliver(WorkerId worker) noexcept;
    /// For a worker that is still `awaited`: the round goes on without it.
    void write_off(WorkerId worker) noexcept;
    /// Keeps a worker out of any further attempt at round `number`, which would end the same way.
    void bar(WorkerId worker, std::uint32_t number) noexcept { seats_[worker].barred_in = number; }

    /// Takes a measure of how far a worker has come. Only a new best counts as progress.
    void note_progress(WorkerId worker, std::uint64_t progress) noexcept;
    /// Progress of another kind, which the caller bounds.
    void note_activity(WorkerId worker) noexcept { seats_[worker].idle_for = 0; }
    /// A worker has restarted, and its progress with it. This is forgiven a few times a round.
    void note_restart(WorkerId worker) noexcept;
    /// Adds to the time since a worker's last progress, and returns whether it is now overdue.
    [[nodiscard]] bool wait_for(WorkerId worker, Milliseconds time) noexcept;

    [[nodiscard]] Standing standing(WorkerId worker) const noexcept {
        return seats_[worker].standing;
    }
    [[nodiscard]] bool awaited(WorkerId worker) const noexcept {
        return standing(worker) == Standing::queued || standing(worker) == Standing::working;
    }
    [[nodiscard]] bool barred(WorkerId worker, std::uint32_t number) const noexcept {
        return seats_[worker].barred_in == number;
    }
    /// The rows that a chosen worker had when the round began.
    [[nodiscard]] std::uint32_t rows(WorkerId worker) const noexcept { return seats_[worker].rows; }
    /// In name order.
    [[nodiscard]] std::span<const Candidate> chosen() const noexcept { return chosen_; }
    [[nodiscard]] std::uint32_t delivered() const noexcept { return delivered_; }
    [[nodiscard]] bool settled() const noexcept { return awaited_ == 0; }
    [[nodiscard]] bool has_quorum() const noexcept {
        return delivered_ >= quorum_of(chosen_.size());
    }
    /// The quorum of a round at full strength. It keeps a federation from dwindling unnoticed.
    [[nodiscard]] std::uint32_t fewest_workers() const noexcept {
        return quorum_of(settings_.sample_size(settings_.workers));
    }

private:
    struct Seat {
        std::uint64_t progress = 0;
        Milliseconds idle_for = 0;
        std::uint32_t rows = 0;
        std::uint32_t barred_in = 0;
        std::uint32_t folded_in = 0;  // A `serial_`.
        std::uint8_t restarts = 0;
        Standing standing = Standing::out;
    };

    [[nodiscard]] std::uint32_t quorum_of(std::size_t workers) const noexcept;
    std::span<Candidate> list_candidates(const Roster& roster,
                                         std::optional<std::uint32_t> number) noexcept;
    void seat(std::span<Candidate> chosen) noexcept;

    FederationSettings settings_;
    Strategy::Order order_;
    std::span<Seat> seats_;
    std::span<Candidate> candidates_;
    std::span<Candidate> chosen_;
    std::size_t next_start_ = 0;
    std::size_t next_fold_ = 0;
    std::optional<WorkerId> latest_delivery_;
    std::uint32_t serial_ = 0;  // Unlike its number, which a relay may be given twice.
    std::uint32_t awaited_ = 0;
    std::uint32_t delivered_ = 0;
};

}  // namespace fedling
