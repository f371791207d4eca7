#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <fedling/federation/index_queue.hpp>
#include <fedling/federation/roster.hpp>
#include <fedling/federation/round.hpp>
#include <fedling/federation/uploads.hpp>
#include <fedling/federation/worker_connection.hpp>
#include <fedling/spec/result.hpp>
#include <fedling/spec/schedule.hpp>
#include <fedling/spec/schema_form.hpp>

namespace fedling {

class TermSink;

/// A job that `measure` and `check` have accepted. What it refers to must outlive the leader.
struct LeaderConfig {
    std::uint64_t seed = 0;
    Architecture architecture;
    TrainingSettings training;
    Schedule schedule;
    FederationSettings federation;
    Bytes recipe;  ///< Passed on to the workers unread.
    bool needs_moments = false;
    /// What is known of the rows before any worker has joined. Its lists may be empty.
    RowLayout expected;
    std::uint32_t max_workers = 0;
    std::uint32_t max_connections = 0;
    /// Lets workers send updates unasked, which saves a round trip. For a store that has room for
    /// every one that is urgent.
    bool send_at_once = false;
    /// For a leader whose rounds come from another, through `lead`. A round in which too many
    /// updates are rejected then just ends, with `rounds_done()` short of it.
    bool relays = false;
    /// The starting weights are random, so the codec may round them, and send far fewer bytes.
    bool random_start = false;
    /// If `federation.split` names a cut: a `SplitLeader`, which is then the strategy too.
    BatchReceiver* split = nullptr;
};

struct LeaderEvent {
    enum class Type : std::uint8_t {
        joined,  ///< A worker's data has been accepted, or the worker is back.
        parted,  ///< A connection has ended. The worker may have no name.
        lapsed,  ///< A worker has been away too long, and rounds go on without it.
        round_began,
        update_accepted,
        update_rejected,  ///< The round goes on.
        below_quorum,     ///< Too few workers are left, and the leader waits for more.
        scored,           ///< A worker has scored this round's model. It may do so again.
        rows_changed,     ///< To `rows`. With none, rounds go on without the worker.
        fell_back,        ///< A worker has no memory for the codec, and uses float32.
    };

    Type type{};
    std::string_view worker;
    std::optional<ConnectionId> connection;  ///< For `joined` and `parted`.
    std::uint32_t rows = 0;  ///< These two are for `joined`, as in `message::Hello`.
    std::uint64_t memory_bytes = 0;
    bool returning = false;    ///< For `joined`: it has been admitted to a run before.
    message::Goodbye parting;  ///< For `parted`.
    bool by_worker = false;    ///< Whether that is the worker's own word.
    Rejection rejection{};     ///< For `update_rejected`.
    message::Score score;      ///< For `scored`.
};

class LeaderObserver {
public:
    /// It may call the leader's const functions only.
    virtual void on_event(const LeaderEvent& event) noexcept = 0;

protected:
    ~LeaderObserver() = default;
};

/// How the workers did in a round, each sample scored just before it was learnt from.
struct RoundResult {
    std::uint32_t chosen = 0;
    std::uint32_t updates = 0;
    std::uint64_t examples = 0;
    std::uint64_t correct = 0;
    double loss_sum = 0;
};

/// The leader's side of the protocol. Never blocks, allocates or reads a clock. After each call,
/// serve the connections that `next_to_serve` gives, and act on `phase()`.
class LeaderProtocol {
public:
    enum class Phase : std::uint8_t {
        gathering,  ///< Waiting for `federation.workers`.
        pooling,    ///< They are there. Call `pool`, make the schema, and call `begin`.
        /// The model is whole, and stays unchanged until `next_round`: evaluate it and save it.
        between_rounds,
        training,
        below_quorum,
        farewell,  ///< The workers are being given the final model.
        finished,
        // The run has failed. The model is that of the last round only in a checkpoint.
        abandoned,       ///< There was no quorum for `abandon_after`.
        all_rejected,    ///< So many updates were rejected that the round cannot reach its quorum.
        unusable_model,  ///< The strategy's result is not finite, or is out of range.
        stopped,
    };

    /// What a worker is doing, as far as the leader can tell.
    enum class Activity : std::uint8_t {
        away,
        set_aside,
        joining,
        idle,
        downloading,
        training,
        uploading,
        done,  ///< Its update for this round is in.
    };

    /// The size of the `memory` that the constructor needs. Only the part in use is ever touched.
    [[nodiscard]] static std::size_t memory_bytes(const LeaderConfig& config) noexcept;

    /// Borrows all but `config`. `model` holds the starting weights, and `memory` is aligned for a
    /// 64-bit number.
    LeaderProtocol(const LeaderConfig& config, std::span<float> model, Strategy& strategy,
                   UploadStore& store, LeaderObserver& observer, MutableBytes memory) noexcept;

    // Connections.

    /// `proven_name` is empty without keys. Returns nothing if there is no room.
    [[nodiscard]] std::optional<ConnectionId> connect(std::string_view proven_name) noexcept;
    /// Follows each `connect` exactly once, whichever end closed.
    void disconnect(ConnectionId connection) noexcept;
    /// Takes all of `input`, which may be split at any point.
    void receive(ConnectionId connection, Bytes input) noexcept;
    /// Fills `output` with what is due. Returns the bytes written, or 0 if nothing is.
    [[nodiscard]] std::size_t transmit(ConnectionId connection, MutableBytes output) noexcept;
    /// Whether to close the connection, once what `transmit` gave has been sent.
    [[nodiscard]] bool wants_close(ConnectionId connection) const noexcept;
    /// A connection that has something new to transmit, or wants to be closed.
    [[nodiscard]] std::optional<ConnectionId> next_to_serve() noexcept;

    // Optional, and as in `WorkerProtocol`: they spare a large model a copy in each direction.

    [[nodiscard]] MutableBytes input_in_place(ConnectionId connection) noexcept;
    [[nodiscard]] Bytes output_in_place(ConnectionId connection) noexcept;
    void skip_output(ConnectionId connection, std::size_t count) noexcept;

    // For a transport that has fewer connections than workers, and serves them in turn.

    /// Whether the connection could end now without undoing any work.
    [[nodiscard]] bool can_wait(ConnectionId connection) const noexcept;
    /// In place of `disconnect`, if the worker makes way for another and will be back.
    void set_aside(ConnectionId connection) noexcept;
    /// How long the first in line has waited for its turn. So much of any absence does not count.
    void excuse_absences(Milliseconds wait) noexcept { excused_ = wait; }

    /// Call `advance` by `deadline()`, even when every link is silent.
    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept { return ticker_.deadline(tick()); }

    // The run.

    /// The size of the `memory` that `pool` needs.
    [[nodiscard]] std::size_t pool_bytes() const noexcept;
    /// Pools the summaries in name order, into `memory`, which is aligned for a double. Workers
    /// whose columns differ from most others' are refused, which may take the leader back to
    /// `gathering`. Fails with `too_many_classes`, or if the store does.
    [[nodiscard]] Result<SummaryView, message::Goodbye> pool(MutableBytes memory,
                                                             TermSink* terms = nullptr) noexcept;
    /// To resume from a checkpoint, call this for each of its workers, and then `begin`.
    void restore(std::string_view name, std::uint32_t rows, bool lapsed,
                 std::uint32_t counted_in) noexcept;
    /// Also before `begin`: takes what `codec().save` wrote. Returns false if it does not fit.
    [[nodiscard]] bool restore_codec(Bytes state) noexcept { return codec_.restore(state); }
    /// Freezes the schema, an encoded `SchemaView` that is borrowed, and admits the workers.
    void begin(Bytes schema, std::uint32_t rounds_done = 0) noexcept;
    /// Starts the next round or, after the last, the farewell.
    void next_round() noexcept;
    /// Before `next_round`: makes the round just finished the last.
    void finish_early() noexcept { config_.federation.rounds = rounds_done_; }
    /// Before `next_round`: takes the model exactly as the caller has rewritten it.
    void adopt_model() noexcept { codec_.pass_on(0, {}); }
    /// Goes on to `pooling` without waiting for the rest, if a quorum has gathered.
    void stop_gathering() noexcept;
    /// In place of `next_round`: hands out the model, as it now is, for another leader's task.
    /// `body` is that task's, and `held` is the model that this end held before it came.
    void lead(const message::Task& task, Bytes body, std::uint64_t held) noexcept;
    /// Goes back to `between_rounds`, and tells the workers that their round is over.
    void cancel_round() noexcept;
    /// Ends the run early. After `Parting::stopped`, the workers wait for the leader to return.
    void stop(Parting reason) noexcept;

    [[nodiscard]] Phase phase() const noexcept { return phase_; }
    [[nodiscard]] bool ended() const noexcept { return phase_ >= Phase::finished; }
    [[nodiscard]] std::uint32_t rounds_done() const noexcept { return rounds_done_; }
    [[nodiscard]] std::uint32_t gathered() const noexcept { return gathered_; }
    /// The workers that are connected and ready for a task.
    [[nodiscard]] std::uint32_t present() const noexcept;
    [[nodiscard]] Activity activity_of(WorkerId worker) const noexcept;
    /// Empty until the worker's key or its hello has given it.
    [[nodiscard]] std::string_view name_on(ConnectionId connection) const noexcept {
        return peers_[connection].hello.name.text();
    }
    [[nodiscard]] const Roster& roster() const noexcept { return roster_; }
    [[nodiscard]] const Round& round() const noexcept { return round_; }
    [[nodiscard]] const LeaderCodec& codec() const noexcept { return codec_; }
    /// Of the round just finished.
    [[nodiscard]] RoundResult result() const noexcept;

private:
    using Stage = WorkerConnection::Stage;
    using Body = WorkerConnection::Body;

    LeaderProtocol(const LeaderConfig& config, std::span<float> model, Strategy& strategy,
                   UploadStore& store, LeaderObserver& observer, Carver&& memory) noexcept;

    // leader_connections.cpp. Handlers return false if the message is damaged or out of turn.
    bool handle(ConnectionId connection, MessageType type, Bytes payload) noexcept;
    bool on_message(ConnectionId connection, const message::Goodbye& goodbye) noexcept;
    void note_sent(ConnectionId connection, std::size_t bytes) noexcept;
    Outbox& outbox(ConnectionId connection) noexcept;
    void dismiss(ConnectionId connection, const message::Goodbye& why) noexcept;
    void part(ConnectionId connection, const message::Goodbye& why, bool by_worker) noexcept;
    void watch_connections(Ticker::Step step) noexcept;
    void watch_absentees(Milliseconds time) noexcept;
    void lapse(WorkerId worker) noexcept;
    void end_run(Phase phase, Parting reason) noexcept;
    [[nodiscard]] Milliseconds tick() const noexcept;

    // leader_joining.cpp
    bool on_hello(ConnectionId connection, Bytes payload) noexcept;
    bool on_message(ConnectionId connection, const message::Summary& summary) noexcept;
    bool on_message(ConnectionId connection, const message::Fallback& fallback) noexcept;
    bool on_summary_data(ConnectionId connection, Bytes piece) noexcept;
    bool on_summary_end(ConnectionId connection) noexcept;
    std::optional<WorkerId> enter(std::string_view name) noexcept;
    std::optional<SummaryView> accept_summary(ConnectionId connection,
                                              const RowLayout& expected) noexcept;
    void admit(ConnectionId connection) noexcept;
    void send_any_task(WorkerId worker) noexcept;
    void announce_joined(ConnectionId connection) noexcept;
    [[nodiscard]] UploadStore::Key summary_key(ConnectionId connection) const noexcept;
    [[nodiscard]] Bytes load_summary(ConnectionId connection) noexcept;
    void release_summary(ConnectionId connection) noexcept;
    void for_each_gathered(auto visit) const noexcept;
    [[nodiscard]] ConnectionId most_typical() const noexcept;
    [[nodiscard]] std::uint32_t max_classes() const noexcept;

    // leader_rounds.cpp
    void attempt_round() noexcept;
    void begin_round() noexcept;
    void drive() noexcept;
    void fold(WorkerId worker) noexcept;
    void conclude() noexcept;
    void publish_task() noexcept;
    void send_task(WorkerId worker) noexcept;
    void write_off(WorkerId worker) noexcept;
    void watch_round(Milliseconds time) noexcept;
    [[nodiscard]] bool is_present(WorkerId worker) const noexcept;
    [[nodiscard]] std::optional<ConnectionId> admitted_on(WorkerId worker) const noexcept;

    // leader_updates.cpp
    bool on_message(ConnectionId connection, const message::Heartbeat& heartbeat) noexcept;
    bool on_message(ConnectionId connection, const message::Score& score) noexcept;
    bool on_message(ConnectionId connection, const message::Rows& rows) noexcept;
    bool on_message(ConnectionId connection, const message::Update& update) noexcept;
    [[nodiscard]] std::optional<Rejection> misdirected(
        WorkerId worker, const message::Update& update) const noexcept;
    void on_update_data(WorkerId worker, Bytes piece) noexcept;
    void on_update_end(WorkerId worker) noexcept;
    void reject(WorkerId worker, Rejection why) noexcept;
    void report_rejection(WorkerId worker, Rejection why) noexcept;

    // leader_batches.cpp
    std::uint32_t align_turn(WorkerId worker, std::uint32_t offset, bool has_learnt) noexcept;
    bool on_message(ConnectionId connection, const message::Batch& batch) noexcept;
    bool on_batch_data(WorkerId worker, Bytes piece) noexcept;
    bool on_batch_end(ConnectionId connection) noexcept;
    void note_batch_bytes(WorkerId worker, std::size_t bytes) noexcept;

    LeaderConfig config_;
    std::span<float> model_;  // As much of it as the workers hold.
    Strategy& strategy_;
    UploadStore& store_;
    LeaderObserver& observer_;

    std::span<WorkerConnection> peers_;
    IndexQueue to_serve_;
    Roster roster_;
    Round round_;
    LeaderCodec codec_;
    Uploads uploads_;
    Handouts handouts_;
    Ticker ticker_;

    Phase phase_ = Phase::gathering;
    std::uint32_t peers_used_ = 0;
    std::optional<ConnectionId> first_unused_;
    std::uint64_t connections_opened_ = 0;
    std::uint32_t gathered_ = 0;
    std::uint32_t rounds_done_ = 0;
    Milliseconds round_age_ = 0;
    Milliseconds starved_for_ = 0;  // Time lost to missing workers since the last round ended.
    Milliseconds excused_ = 0;
    bool lost_worker_ = false;  // In this attempt at the round.
};

}  // namespace fedling
