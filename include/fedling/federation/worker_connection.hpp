#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/batches.hpp>
#include <fedling/federation/leader_codec.hpp>
#include <fedling/federation/liveness.hpp>
#include <fedling/federation/message_stream.hpp>
#include <fedling/federation/roster.hpp>

namespace fedling {

/// What a leader hands out. All of its connections send from this one copy.
struct Handouts {
    message::Job job;
    std::span<const Layer> layers;
    Bytes recipe;
    std::uint64_t agreement = 0;
    Bytes schema;
    Bytes frozen;  ///< The weights that follow the schema, and are in no task.
    message::Task task;
    const LeaderCodec* model = nullptr;
    const BatchReceiver* batches = nullptr;
};

/// What is due to one worker, turned into bytes as its connection has room for them.
class Outbox {
public:
    /// Says what the worker can read, and which model it holds. Each model sent replaces that one.
    void assume(CodecType codec, std::uint64_t held) noexcept {
        codec_ = codec;
        held_ = held;
    }
    [[nodiscard]] bool uses_float32() const noexcept { return codec_ == CodecType::float32; }
    /// Uses float32 from now on. Returns whether the last task went in another codec.
    [[nodiscard]] bool fall_back() noexcept;

    void send_job() noexcept { job_due_ = true; }
    void send_schema() noexcept { schema_due_ = true; }
    void send_heartbeat() noexcept { heartbeat_due_ = true; }
    /// The task as it is when its turn comes, so `withdraw_task` before that changes.
    void send_task(std::uint32_t offset, bool send_at_once, std::uint32_t counted_in) noexcept;
    void send_proceed(std::uint32_t offset) noexcept { proceed_from_ = offset; }
    void send_gradient() noexcept { gradient_due_ = true; }
    void send_dismiss(const message::Dismiss& dismiss) noexcept { dismiss_ = dismiss; }
    /// Stops sending the model, and forgets whatever else concerns the task.
    void withdraw_task() noexcept;
    /// Drops all else. Nothing follows it.
    void send_goodbye(const message::Goodbye& goodbye) noexcept;
    /// Drops everything, even in the middle of a message.
    void abandon() noexcept;

    [[nodiscard]] std::size_t transmit(MutableBytes output, const Handouts& handouts) noexcept;
    /// As `MessageWriter` has them, for a model only.
    [[nodiscard]] Bytes output_in_place() noexcept {
        return body_ == Body::model ? writer_.output_in_place() : Bytes();
    }
    void skip_output(std::size_t count) noexcept { writer_.skip(count); }
    [[nodiscard]] bool sends_gradient() const noexcept {
        return gradient_due_ || body_ == Body::gradient;
    }
    [[nodiscard]] bool owes_model() const noexcept { return task_from_ || body_ == Body::model; }
    /// Whether the last byte has been transmitted.
    [[nodiscard]] bool finished() const noexcept { return over_ && writer_.idle(); }

private:
    enum class Body : std::uint8_t { none, layers, schema, frozen_due, document, model, gradient };

    bool queue_body(const Handouts& handouts) noexcept;
    void queue_task(const Handouts& handouts, std::uint32_t offset) noexcept;
    bool queue_next(const Handouts& handouts) noexcept;

    MessageWriter writer_;
    std::uint64_t held_ = 0;
    std::optional<message::Goodbye> goodbye_;
    std::optional<message::Dismiss> dismiss_;
    std::optional<std::uint32_t> task_from_;
    std::optional<std::uint32_t> proceed_from_;
    std::uint32_t counted_in_ = 0;
    CodecType codec_ = CodecType::float32;
    CodecType last_form_ = CodecType::float32;
    Body body_ = Body::none;
    std::uint8_t next_layer_ = 0;
    bool send_at_once_ = false;
    bool job_due_ = false;
    bool schema_due_ = false;
    bool gradient_due_ = false;
    bool heartbeat_due_ = false;
    bool over_ = false;
};

/// A leader's state for one connection.
struct WorkerConnection {
    enum class Stage : std::uint8_t {
        unused,
        greeting,    ///< Its hello has yet to come.
        describing,  ///< It has been sent the job, and owes a summary.
        gathered,    ///< Its summary is in the store, and waits for the schema.
        admitted,
        closing,
    };
    /// What the `data` messages that come next belong to.
    enum class Body : std::uint8_t { none, summary, update, batch, unwanted };

    Stage stage = Stage::unused;
    Body incoming = Body::none;
    bool holds_summary = false;   ///< Whether it has room in the store.
    bool is_placeholder = false;  ///< It has ended, but keeps the summary of a worker set aside.
    bool is_next_turn = false;    ///< Its worker had been set aside.
    std::uint32_t summary_bytes = 0;
    std::uint32_t summary_received = 0;
    std::uint32_t frozen_bytes_due = 0;  ///< As far as the worker has said.
    std::uint64_t columns_key = 0;
    std::uint64_t serial = 0;  ///< Larger for a connection that opened later.
    WorkerId worker = 0;       ///< From `describing` to `admitted`.
    std::optional<ConnectionId> next_unused;
    /// Before the hello, the name is that of the worker's key, if it has one.
    message::Hello hello;
    Liveness liveness;
    MessageReader reader;
    Outbox outbox;
};

}  // namespace fedling
