#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/job_strategy.hpp>
#include <fedling/runtime/relay.hpp>

#include "runtime/buffer.hpp"
#include "runtime/leader_log.hpp"
#include "runtime/spool_store.hpp"

namespace fedling {

/// A relay's leader for one job, and the rules by which it answers for its workers to the leader
/// above. It moves no bytes.
class RelayRun final : LeaderObserver {
public:
    struct Setup {
        std::uint32_t workers = 0;
        Strategy* strategy = nullptr;
        std::function<void(RoundReport)> on_round;
        Log log;
        std::function<std::string(ConnectionId)> address_of;
    };

    /// Copies the job that `above` has just received.
    RelayRun(WorkerProtocol& above, std::string recipe, Setup setup);

    [[nodiscard]] LeaderProtocol& below() noexcept { return below_; }
    /// Whether it can go on with the job that `above` has received once more.
    [[nodiscard]] bool still_suits(const std::string& recipe) const;

    /// These three follow the events of `above`.
    void adopt_schema(Bytes schema);
    void lead(Bytes deltas, std::uint64_t held);
    void drop_task();

    /// Passes up what the leader below has made ready. Returns whether there was anything.
    bool answer();
    void advance(Instant now);

    /// Once either protocol has ended: the scores of the final model, or why there is none.
    [[nodiscard]] std::optional<HeldOutScores> outcome() const;

private:
    using Phase = LeaderProtocol::Phase;

    void on_event(const LeaderEvent& event) noexcept override;

    [[nodiscard]] Strategy& strategy() noexcept;
    [[nodiscard]] LeaderConfig config() const;
    void describe_workers();
    void send_update();
    void send_final_score();
    void report_rows();
    void watch_quorum(Instant now);

    WorkerProtocol& above_;
    Setup setup_;
    message::Job sent_;
    std::string recipe_;
    Job job_;
    Task task_;
    FederationSettings settings_;
    std::vector<float> parameters_;
    std::optional<JobStrategy> job_strategy_;
    SpoolStore store_;
    Buffer memory_;
    LeaderProtocol below_;

    std::vector<std::byte> summary_;
    std::vector<std::byte> schema_;
    RoundNotes notes_;
    std::optional<HeldOutScores> final_scores_;
    std::uint32_t rows_ = 0;  // The most that it has told the leader above of.
    bool leading_ = false;    // It owes an answer to the task above.
    bool standing_by_ = false;
    Instant stop_gathering_at_ = never;
    Instant stand_by_at_ = never;
    std::exception_ptr error_;
};

}  // namespace fedling
