#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/split_leader.hpp>
#include <fedling/runtime/checkpoint.hpp>
#include <fedling/runtime/federation.hpp>
#include <fedling/runtime/job_strategy.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/runtime/run_directory.hpp>
#include <fedling/runtime/train.hpp>

#include "runtime/best_round.hpp"
#include "runtime/buffer.hpp"
#include "runtime/leader_log.hpp"
#include "runtime/live_page.hpp"
#include "runtime/schema_bytes.hpp"
#include "runtime/spool_store.hpp"
#include "runtime/worker_ledger.hpp"

namespace fedling {

/// A leader without its connections: the protocol with its memory and strategy, the schema, the
/// test set and the run's files. `Leader` and `simulate` each move its bytes in their own way.
class LeaderRun final : LeaderObserver {
public:
    struct Setup {
        FederationOptions options;
        /// The test and validation sets, and for their notes, any rows that this process trains on.
        Split data;
        /// A simulation has only the job's workers, no checkpoints, and no time in which to wait.
        bool simulated = false;
        std::size_t upload_memory_bytes = 0;
        Executor* executor = nullptr;
        std::function<std::string(ConnectionId)> address_of;
    };

    /// A finished round, copied out of the protocol so that another thread can `record` it.
    struct Snapshot {
        RoundReport report;
        Checkpoint checkpoint;
    };

    /// `job` is valid. Resumes from the checkpoint in `options.out`, if there is one.
    LeaderRun(const Job& job, Setup setup);

    [[nodiscard]] LeaderProtocol& protocol() noexcept { return protocol_; }
    [[nodiscard]] WorkerLedger& ledger() noexcept { return ledger_; }
    [[nodiscard]] const std::string& recipe() const noexcept { return recipe_; }
    [[nodiscard]] const Schema& schema() const noexcept { return schema_; }
    /// Whether the protocol is between rounds, and that round has yet to be recorded.
    [[nodiscard]] bool round_is_new() const noexcept {
        return recorded_ != protocol_.rounds_done();
    }

    /// Throws what went wrong inside the protocol's calls, where nothing may be thrown.
    void check() const;

    /// For `Phase::pooling`.
    void settle_schema();

    /// For `Phase::between_rounds`, in this order. `traffic` is that of this process so far.
    [[nodiscard]] Snapshot snapshot(Traffic traffic);
    /// Evaluates the model, and writes the metrics and the checkpoint. Safe on any thread.
    void record(Snapshot& snapshot);
    void announce(const RoundReport& report);

    /// Once the protocol has ended: writes the results, or throws the reason that there are none.
    /// The summary gains the keys of `more`.
    [[nodiscard]] TrainResult finish(Traffic traffic, const Record& more = {});

    /// For `options.web_port`.
    [[nodiscard]] Page live_page() const;
    /// Calls `ending`, which calls `finish` or throws, and shows the outcome on `live`, if any.
    /// A run that fails after a round still leaves a report.
    TrainResult conclude(LivePage* live, const std::function<TrainResult()>& ending);

    void log(const std::string& line) const;

private:
    void on_event(const LeaderEvent& event) noexcept override;

    [[nodiscard]] Strategy& strategy() noexcept;
    [[nodiscard]] LeaderConfig config();
    [[nodiscard]] std::optional<SplitLeader> make_split_leader();
    [[nodiscard]] std::vector<Checkpoint::Member> members() const;
    [[nodiscard]] std::optional<Evaluation> score(const Dataset& rows) const;
    [[nodiscard]] const char* watched_key() const;
    void end_if_due();
    void write_results(const TrainResult& result);
    void resume(Checkpoint checkpoint);
    void adopt_schema(std::uint32_t rounds_done);
    [[nodiscard]] RunTotals totals(Traffic traffic) const;

    Job job_;
    Setup setup_;
    std::string recipe_;
    SchemaRules rules_;
    LabelStore listed_classes_;
    LabelStore test_columns_;
    std::vector<float> parameters_;
    Buffer split_memory_;
    std::optional<SplitLeader> split_;
    std::optional<JobStrategy> job_strategy_;
    std::optional<RunDirectory> directory_;
    SpoolStore store_;
    Buffer memory_;
    LeaderProtocol protocol_;

    std::vector<std::byte> schema_bytes_;
    Schema schema_;
    std::optional<std::uint32_t> recorded_;  // The last round; 0 stands for the schema.
    std::uint32_t last_round_ = job_.federation.rounds;
    std::optional<Evaluation> latest_test_;
    BestRound best_{job_.training.early_stopping, setup_.data.validation.empty()};
    std::optional<std::uint32_t> kept_round_;  // Set once early stopping has chosen the model.
    WorkerLedger ledger_{protocol_, setup_.simulated};
    RunHistory history_{"Federation"};  // These two are kept only for a live page.
    std::optional<Page> report_;
    RoundNotes round_notes_;
    RunTotals earlier_;  // Before this process, but for the rejections, which include its own.
    std::chrono::steady_clock::time_point start_;
    std::exception_ptr error_;
};

}  // namespace fedling
