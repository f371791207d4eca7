#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/federation/name.hpp>
#include <fedling/spec/binary.hpp>
#include <fedling/spec/federation.hpp>
#include <fedling/spec/fields.hpp>

/// What a leader and a worker say to each other. docs/protocol.md gives the bytes and the order.
namespace fedling {

inline constexpr std::uint16_t protocol_version = 1;

/// Why a connection, or a worker's part in a run, ends. `Goodbye` holds the numbers and the label.
enum class Parting : std::uint8_t {
    finished = 1,     ///< The worker has the final model or, from the leader, came too late for it.
    stopped,          ///< The sender was interrupted, and may come back.
    run_failed,       ///< The leader cannot go on.
    wrong_version,    ///< The worker speaks protocol `found`, the leader `limit`.
    malformed,        ///< A message of type `found` is damaged or out of turn.
    wrong_name,       ///< The worker's key was made for the name in `label`.
    replaced,         ///< Another connection has come under the same name.
    no_room,          ///< The leader has room for `limit` workers, or none for this summary.
    stalled,          ///< The worker made no progress for `limit` ms.
    unsupported_job,  ///< The worker cannot train this model, or lacks the codec.
    model_too_large,  ///< Training needs `found` bytes, and the worker has `limit`.
    unusable_data,    ///< The worker cannot use its data for this job.
    wrong_features,   ///< The worker has `found` features, the model `limit`.
    wrong_targets,    ///< The worker has `found` regression targets, the federation `limit`.
    unknown_column,   ///< The worker has the column `label`, and the federation has not.
    missing_column,   ///< The federation has the column `label`, and the worker has not.
    unknown_class,    ///< The worker has the class `label`, and the federation has not.
    cannot_split,     ///< The job is split learning, which the worker was not built for.
    // The rest are never sent.
    connection_lost,
    silent,            ///< Nothing came for `limit` ms.
    too_many_classes,  ///< With `label`, the workers have more than the model's `limit`.
    leader_gone,       ///< The leader could not be reached for `limit` ms.
};

/// Why a task ends without the worker's update being used.
enum class Rejection : std::uint8_t {
    round_over = 1,  ///< The round reached its deadline first.
    diverged,        ///< The worker reported that its loss or a weight stopped being finite.
    not_finite,
    out_of_range,  ///< A weight's magnitude exceeds `limits::weight`.
    wrong_size,
    wrong_round,
    wrong_job,
    duplicate,
    impossible_examples,  ///< None, or more than the rows that the worker joined with.
};

enum class MessageType : std::uint8_t {
    hello = 1,
    goodbye,
    heartbeat,
    data,  ///< A piece of the body that follows a message which announces one.
    end,
    job,
    layer,
    summary,
    schema,
    task,
    update,
    proceed,
    dismiss,
    score,
    rows,
    fallback,
    batch,
    gradient,
    long_data,  ///< `data` whose length counts kibibytes.
};

namespace message {

/// The most bytes in any message but `data`.
inline constexpr std::size_t max_bytes = 128;

/// A worker's first message on each connection. The members from `agreement` on let it go on where
/// it was.
struct Hello {
    static constexpr MessageType type = MessageType::hello;
    std::uint16_t version = protocol_version;
    Name name;
    std::uint64_t memory_bytes = 0;  ///< For training; 0 if it has no fixed limit.
    std::uint64_t agreement = 0;     ///< From the last `Schema`; 0 if it has none.
    std::uint32_t rows = 0;
    std::uint64_t task = 0;  ///< The task that it holds, and how much of that task's model.
    std::uint32_t model_bytes = 0;
    CodecType codec = CodecType::float32;  ///< The job's, unless it has fallen back.
    bool has_learnt = false;  ///< In split learning: a gradient of the task has begun to come.
    std::uint64_t held = 0;   ///< The model that deltas can start from; 0 if it has none.

    static void fields(auto& m, auto visit) noexcept {
        visit(m.version, m.name, m.memory_bytes, m.agreement, m.rows, m.task, m.model_bytes,
              m.codec, m.held, m.has_learnt);
    }
};

struct Goodbye {
    static constexpr MessageType type = MessageType::goodbye;
    Parting reason{};
    std::uint64_t found = 0;
    std::uint64_t limit = 0;
    Name label;

    static void fields(auto& m, auto visit) noexcept { visit(m.reason, m.found, m.limit, m.label); }
};

struct Heartbeat {
    static constexpr MessageType type = MessageType::heartbeat;
    std::uint64_t task = 0;
    std::uint64_t progress = 0;  ///< From a worker: bytes received, samples trained, other steps.

    static void fields(auto& m, auto visit) noexcept { visit(m.task, m.progress); }
};

/// Closes a body. Without it, the body was withdrawn and means nothing.
struct End {
    static constexpr MessageType type = MessageType::end;

    static void fields(auto& /*m*/, auto /*visit*/) noexcept {}
};

/// Followed by its layers, and then by the data recipe as a body.
struct Job {
    static constexpr MessageType type = MessageType::job;
    std::uint64_t seed = 0;
    Shape input;
    std::uint8_t layers = 0;
    SplitSettings split;
    TrainingSettings training;
    std::uint32_t local_epochs = 1;
    CodecSettings codec;
    bool needs_moments = false;  ///< Whether a summary must have them.
    Milliseconds worker_timeout = FederationSettings{}.worker_timeout;
    Milliseconds abandon_after = FederationSettings{}.abandon_after;
    std::uint32_t recipe_bytes = 0;

    static void fields(auto& m, auto visit) noexcept {
        visit(m.seed, m.input, m.layers, m.training, m.local_epochs, m.codec.type, m.codec.step,
              m.needs_moments, m.worker_timeout, m.abandon_after, m.recipe_bytes, m.split.cut,
              m.split.codec);
    }
};

struct Layer {
    static constexpr MessageType type = MessageType::layer;
    fedling::Layer layer;

    static void fields(auto& m, auto visit) noexcept { visit(m.layer); }
};

/// Its body is a `SummaryView`.
struct Summary {
    static constexpr MessageType type = MessageType::summary;
    std::uint32_t bytes = 0;

    static void fields(auto& m, auto visit) noexcept { visit(m.bytes); }
};

/// Admits a worker. Its body is a `SchemaView`.
struct Schema {
    static constexpr MessageType type = MessageType::schema;
    std::uint64_t agreement = 0;  ///< A digest of the job and the schema; never 0.
    std::uint32_t bytes = 0;

    static void fields(auto& m, auto visit) noexcept { visit(m.agreement, m.bytes); }
};

/// Its body is the model, from `offset` on.
struct Task {
    static constexpr MessageType type = MessageType::task;
    std::uint64_t id = 0;     ///< A digest of the agreement, the round and the model; never 0.
    std::uint32_t round = 0;  ///< From 1.
    std::uint32_t rounds = 0;
    bool is_final = false;      ///< The run is over: keep this model, and do not train it.
    bool send_at_once = false;  ///< The update's body need not wait for `Proceed`.
    std::uint32_t offset = 0;
    float rate_share = 1;                  ///< Of the job's learning rate, in this round.
    CodecType codec = CodecType::float32;  ///< Of the body.
    bool from_held = false;  ///< Deltas start from the model that the worker holds, not from zeros.
    std::uint32_t counted_in = 0;  ///< The last finished round that used this worker's update.

    static void fields(auto& m, auto visit) noexcept {
        visit(m.id, m.round, m.rounds, m.is_final, m.send_at_once, m.offset, m.rate_share, m.codec,
              m.from_held, m.counted_in);
    }
};

/// A worker's answer to a task.
struct Update {
    enum class Form : std::uint8_t {
        offer = 1,  ///< The weights are ready, and wait for `Proceed`.
        weights,    ///< They follow as a body, from `offset` on.
        diverged,   ///< There are none.
    };

    static constexpr MessageType type = MessageType::update;
    Form form = Form::offer;
    std::uint64_t agreement = 0;
    std::uint64_t task = 0;
    std::uint32_t round = 0;
    std::uint64_t digest = 0;  ///< Of the weights, so that only the same ones are ever resumed.
    std::uint32_t offset = 0;
    std::uint32_t examples = 0;
    std::uint32_t correct = 0;  ///< These two describe the last local epoch.
    float loss = 0;
    CodecType codec = CodecType::float32;  ///< Of the body.

    static void fields(auto& m, auto visit) noexcept {
        visit(m.form, m.agreement, m.task, m.round, m.digest, m.offset, m.examples, m.correct,
              m.loss, m.codec);
    }
};

/// The leader has room for an offered update, and already holds `offset` bytes of it.
struct Proceed {
    static constexpr MessageType type = MessageType::proceed;
    std::uint64_t task = 0;
    std::uint32_t offset = 0;

    static void fields(auto& m, auto visit) noexcept { visit(m.task, m.offset); }
};

/// The leader has no more use for a task.
struct Dismiss {
    static constexpr MessageType type = MessageType::dismiss;
    std::uint64_t task = 0;
    Rejection reason{};

    static void fields(auto& m, auto visit) noexcept { visit(m.task, m.reason); }
};

/// How a task's model, as it was sent, does on rows that the worker holds out of its training.
struct Score {
    static constexpr MessageType type = MessageType::score;
    std::uint64_t task = 0;
    std::uint32_t examples = 0;
    std::uint32_t correct = 0;
    float loss = 0;
    float rmse = 0;  ///< For regression, in the targets' units.

    static void fields(auto& m, auto visit) noexcept {
        visit(m.task, m.examples, m.correct, m.loss, m.rmse);
    }
};

/// The rows that a worker has from now on. With none, rounds go on without it.
struct Rows {
    static constexpr MessageType type = MessageType::rows;
    std::uint32_t rows = 0;

    static void fields(auto& m, auto visit) noexcept { visit(m.rows); }
};

/// The worker has no memory for the job's codec, and uses float32.
struct Fallback {
    static constexpr MessageType type = MessageType::fallback;

    static void fields(auto& /*m*/, auto /*visit*/) noexcept {}
};

/// In split learning, a worker's next rows. Its body is their activations at the cut, and then
/// their labels or targets.
struct Batch {
    static constexpr MessageType type = MessageType::batch;
    std::uint64_t task = 0;
    std::uint32_t epoch = 0;  ///< Of the task, from 0.
    std::uint32_t first = 0;  ///< The rows that came before it in the epoch.
    std::uint32_t rows = 0;
    float step = 1;  ///< A value is (what the body holds - `zero`) x `step`.
    std::uint8_t zero = 0;

    static void fields(auto& m, auto visit) noexcept {
        visit(m.task, m.epoch, m.first, m.rows, m.step, m.zero);
    }
};

/// Answers a batch. Its body is the loss's gradient for each of the activations.
struct Gradient {
    static constexpr MessageType type = MessageType::gradient;
    std::uint64_t task = 0;
    std::uint32_t epoch = 0;
    std::uint32_t first = 0;
    float step = 1;
    std::uint8_t zero = 0;
    std::uint32_t correct = 0;
    float loss_sum = 0;

    static void fields(auto& m, auto visit) noexcept {
        visit(m.task, m.epoch, m.first, m.step, m.zero, m.correct, m.loss_sum);
    }
};

template <typename Message>
void write(ByteWriter& writer, const Message& message) noexcept {
    Message::fields(message, WriteFields{writer});
}

/// Ignores bytes after the last field, where a later release may add more.
template <typename Message>
[[nodiscard]] std::optional<Message> parse(Bytes payload) noexcept {
    ByteReader reader(payload);
    Message message;
    Message::fields(message, ReadFields{reader});
    return reader.ok() ? std::optional(message) : std::nullopt;
}

}  // namespace message
}  // namespace fedling
