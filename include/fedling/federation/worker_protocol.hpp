#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/batches.hpp>
#include <fedling/federation/liveness.hpp>
#include <fedling/federation/local_training.hpp>
#include <fedling/federation/message_stream.hpp>
#include <fedling/federation/worker_codec.hpp>
#include <fedling/spec/schema_form.hpp>

namespace fedling {

enum class WorkerEvent : std::uint8_t {
    job_received,       ///< Plan the training, then call `describe` or `leave`.
    schema_received,    ///< Prepare the samples with `schema()`.
    training_due,       ///< Train `parameters()` in place, then call `finish_training`.
    gradient_received,  ///< In split learning: the training can go on.
    scoring_due,        ///< The final model has come. Score it, then call `finish`.
    /// Stop touching the parameters before returning. `rejection()` says why, if the leader did.
    task_dropped,
    interrupted,  ///< The connection is over, and a new one is needed. See `parting()`.
    ended,        ///< The state is now `finished` or `failed`. See `parting()`.
};

/// The application around a `WorkerProtocol`. It may call the protocol from `on_event`.
class WorkerHost {
public:
    enum class Use : std::uint8_t { layers, recipe, schema, codec, parameters };

    /// Returns `bytes` of memory, aligned for any number, which replace those last given for `use`.
    /// A new job starts with `layers`, and gives up all earlier memory. Returning none skips the
    /// recipe, or falls back from the codec to float32; for any other use, it ends the worker with
    /// `model_too_large`. Frozen weights come once, into the start of `parameters`, just before
    /// `schema_received`: what is given for later tasks must start with them too.
    [[nodiscard]] virtual MutableBytes provide(Use use, std::size_t bytes) noexcept = 0;

    virtual void on_event(WorkerEvent event) noexcept = 0;

    /// Shows each piece of a body of deltas, which a relay passes on.
    virtual void on_deltas(Bytes /*piece*/) noexcept {}

    /// Whether it wants `scoring_due`. Otherwise the worker ends as soon as it has the final model.
    [[nodiscard]] virtual bool scores_final_model() const noexcept { return false; }

    /// A `SplitWorker`. Without one, the worker refuses split learning.
    [[nodiscard]] virtual BatchSender* batches() noexcept { return nullptr; }

protected:
    ~WorkerHost() = default;
};

/// The worker's side of the protocol. Never blocks, allocates or reads a clock. It outlives its
/// connections, and goes on with a transfer from where the last one broke.
class WorkerProtocol {
public:
    enum class State : std::uint8_t {
        joining,     ///< It has no job yet.
        describing,  ///< It waits for `describe`.
        admitting,   ///< It waits for the schema, which the leader has once enough have joined.
        idle,
        downloading,
        training,
        scoring,    ///< It has the final model, and waits for `finish`.
        answering,  ///< It holds its result, sent or not, in case the leader asks for it again.
        finished,   ///< `parameters()` are the final model.
        failed,
    };

    /// `memory_bytes` is what the worker has for training, or 0 if it has no fixed limit.
    WorkerProtocol(std::string_view name, std::uint64_t memory_bytes, WorkerHost& host) noexcept;

    // The connection.

    void connect() noexcept;
    void disconnect() noexcept;
    /// Takes all of `input`, which may be split at any point.
    void receive(Bytes input) noexcept;
    /// Fills `output` with what is due. Returns the bytes written, or 0 if nothing is.
    [[nodiscard]] std::size_t transmit(MutableBytes output) noexcept;
    /// Whether to close the connection, once what `transmit` gave has been sent.
    [[nodiscard]] bool wants_close() const noexcept;

    // Optional, for a driver that can spare a large model the copy through its own buffers. Each
    // span is valid until the next call, and is empty when there is nothing to gain.

    /// Where to read the next input, before passing it to `receive`.
    [[nodiscard]] MutableBytes input_in_place() const noexcept;
    /// What `transmit` would give next. Tell `skip_output` how much of it was sent.
    [[nodiscard]] Bytes output_in_place() noexcept { return connection_.writer.output_in_place(); }
    void skip_output(std::size_t count) noexcept;

    /// Call `advance` by `deadline()`, even when the link is silent or down.
    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept;

    // The application's answers. Each is ignored if its state has passed.

    /// `summary` is an encoded `SummaryView`, borrowed until the schema or the next job comes.
    void describe(Bytes summary) noexcept;
    /// Shows the leader that a long training is alive.
    void report_progress(std::uint64_t samples_done) noexcept;
    /// The same for other work on a task. Call it at least once for each heartbeat.
    void report_activity() noexcept { active_ = true; }
    /// Of the model as it came, so before `finish_training` or `finish`. Its `task` is filled in.
    void report_score(const message::Score& score) noexcept;
    /// For a worker whose rows change after it was admitted. With none, it drops its task, and
    /// rounds go on without it until it has some again.
    void report_rows(std::uint32_t rows) noexcept;
    /// `state` is `finished` or `diverged`.
    void finish_training(Trainer::State state, const Score& score) noexcept;
    /// Answers `scoring_due`.
    void finish() noexcept;
    /// Leaves the federation for good, and tells the leader why.
    void leave(const message::Goodbye& why) noexcept;

    [[nodiscard]] State state() const noexcept { return state_; }
    [[nodiscard]] bool ended() const noexcept { return state_ >= State::finished; }
    [[nodiscard]] std::string_view name() const noexcept { return name_.text(); }
    [[nodiscard]] const message::Job& job() const noexcept { return job_; }
    /// From `job_received` on, a model that `measure` and `check` have accepted.
    [[nodiscard]] Architecture architecture() const noexcept { return {job_.input, layers_}; }
    /// The layers that `parameters()` are of: all of them, or those before the job's cut.
    [[nodiscard]] Architecture own_layers() const noexcept {
        return workers_part(architecture(), job_.split);
    }
    [[nodiscard]] SchemaView schema() const noexcept { return *parse_schema(schema_); }
    [[nodiscard]] const message::Task& task() const noexcept { return task_; }
    /// The id of the last model that came whole, with a codec that sends deltas.
    [[nodiscard]] std::uint64_t held() const noexcept { return codec_.held(); }
    [[nodiscard]] Assignment assignment() const noexcept { return {job_, task_, name()}; }
    /// A whole model only in the states from `training` to `finished`.
    [[nodiscard]] std::span<float> parameters() const noexcept { return parameters_; }
    [[nodiscard]] std::optional<Rejection> rejection() const noexcept { return rejection_; }
    [[nodiscard]] const message::Goodbye& parting() const noexcept { return parting_; }

private:
    enum class Body : std::uint8_t { none, recipe, schema, frozen, model, gradient, unreadable };

    /// What lasts only as long as one connection.
    struct Connection {
        enum class Stage : std::uint8_t { down, open, parting, over };

        Stage stage = Stage::down;
        MessageReader reader;
        MessageWriter writer;
        Liveness liveness;
        Body incoming = Body::none;
        MutableBytes document;  // Where the recipe or the schema goes; empty to skip it.
        std::uint32_t document_bytes = 0;
        std::uint32_t document_received = 0;
        std::uint32_t layers_received = 0;
        std::uint64_t offered_agreement = 0;
        bool sending_body = false;
        bool sending_weights = false;
        bool task_confirmed = false;  // The leader has asked for the task on this connection.
        bool has_frozen = false;      // They came on this connection.
        bool hello_due = false;
        bool heartbeat_due = false;
        bool summary_due = false;
        bool rows_due = false;
        bool score_due = false;
        bool fallback_due = false;
        bool update_due = false;
    };

    // worker_receiving.cpp. Each returns false if the message is damaged or out of turn.
    bool handle(MessageType type, Bytes payload) noexcept;
    bool on_message(const message::Goodbye& goodbye) noexcept;
    bool on_message(const message::Job& job) noexcept;
    bool on_message(const message::Layer& layer) noexcept;
    bool on_message(const message::Schema& schema) noexcept;
    bool on_message(const message::Task& task) noexcept;
    bool on_message(const message::Proceed& proceed) noexcept;
    bool on_message(const message::Dismiss& dismiss) noexcept;
    bool on_data(Bytes piece) noexcept;
    bool on_end() noexcept;
    void accept_job() noexcept;
    bool accept_schema() noexcept;
    void become_idle() noexcept;
    bool take_parameters() noexcept;
    void adopt_codec() noexcept;
    bool begin_task(const message::Task& task) noexcept;
    bool accept_model() noexcept;
    void expect_document(Body body, MutableBytes memory, std::uint32_t bytes) noexcept;
    std::optional<MutableBytes> require(WorkerHost::Use use, std::size_t bytes) noexcept;

    // worker_batches.cpp
    /// Null unless batches may be sent now.
    [[nodiscard]] BatchSender* batches() noexcept;
    bool queue_batch() noexcept;
    bool on_message(const message::Gradient& gradient) noexcept;

    // worker_protocol.cpp
    bool queue_next() noexcept;
    void answer() noexcept;
    void stop_sending() noexcept;
    void drop_task(std::optional<Rejection> why = std::nullopt) noexcept;
    void part(const message::Goodbye& why, bool tell_leader) noexcept;

    WorkerHost& host_;
    Name name_;
    std::uint64_t memory_bytes_;
    State state_ = State::joining;
    Connection connection_;
    Ticker ticker_;
    std::optional<Milliseconds> without_leader_;  // Unset until one has been met.
    message::Goodbye parting_;

    message::Job job_;
    std::span<Layer> layers_;
    std::uint32_t parameter_count_ = 0;
    Bytes summary_;
    std::uint32_t rows_ = 0;
    bool standing_by_ = false;  // It has reported no rows.
    Bytes schema_;
    std::uint64_t agreement_ = 0;

    message::Task task_;
    std::span<float> parameters_;
    WorkerCodec codec_;
    std::uint32_t model_bytes_ = 0;  // Received of the task's body.
    std::uint64_t samples_done_ = 0;
    std::uint32_t other_steps_ = 0;
    bool active_ = false;
    bool has_learnt_ = false;
    message::Score score_;
    message::Update update_;
    std::optional<Rejection> rejection_;
};

}  // namespace fedling
