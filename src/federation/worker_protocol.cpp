#include <fedling/federation/worker_protocol.hpp>

#include <utility>

namespace fedling {
namespace {

/// Whether a new connection might fare better.
bool is_passing(Parting reason) noexcept {
    switch (reason) {
        case Parting::stopped:
        case Parting::malformed:
        case Parting::stalled:
        case Parting::connection_lost:
        case Parting::silent: return true;
        default: return false;
    }
}

}  // namespace

WorkerProtocol::WorkerProtocol(std::string_view name, std::uint64_t memory_bytes,
                               WorkerHost& host) noexcept
    : host_(host), name_(name), memory_bytes_(memory_bytes) {}

void WorkerProtocol::connect() noexcept {
    disconnect();
    connection_.stage = ended() ? Connection::Stage::over : Connection::Stage::open;
    connection_.hello_due = true;
    connection_.rows_due = standing_by_;
}

void WorkerProtocol::disconnect() noexcept {
    if (connection_.stage == Connection::Stage::open) {
        part({.reason = Parting::connection_lost}, false);
    }
    connection_ = {};
}

bool WorkerProtocol::wants_close() const noexcept {
    return connection_.stage == Connection::Stage::over && connection_.writer.idle();
}

std::size_t WorkerProtocol::transmit(MutableBytes output) noexcept {
    const std::size_t written = connection_.writer.transmit(output, [&] { return queue_next(); });
    if (written > 0) connection_.liveness.since_spoke = 0;
    return written;
}

void WorkerProtocol::skip_output(std::size_t count) noexcept {
    connection_.writer.skip(count);
    if (count > 0) connection_.liveness.since_spoke = 0;
}

bool WorkerProtocol::queue_next() noexcept {
    Connection& link = connection_;
    if (link.stage == Connection::Stage::down || link.stage == Connection::Stage::over)
        return false;
    if (std::exchange(link.hello_due, false)) {
        link.writer.send(message::Hello{.name = name_,
                                        .memory_bytes = memory_bytes_,
                                        .agreement = agreement_,
                                        .rows = rows_,
                                        .task = task_.id,
                                        .model_bytes = model_bytes_,
                                        .codec = codec_.type(),
                                        .has_learnt = has_learnt_,
                                        .held = codec_.held()});
    } else if (std::exchange(link.score_due, false)) {
        link.writer.send(score_);
    } else if (link.stage == Connection::Stage::parting) {
        link.writer.send(parting_);
        link.stage = Connection::Stage::over;
    } else if (const Bytes run = link.sending_weights ? codec_.next() : Bytes(); !run.empty()) {
        link.writer.send_data(run);
    } else if (std::exchange(link.sending_body, false)) {
        link.writer.send(message::End{});
        link.sending_weights = false;
    } else if (std::exchange(link.fallback_due, false)) {
        link.writer.send(message::Fallback{});
    } else if (std::exchange(link.summary_due, false)) {
        link.writer.send(message::Summary{static_cast<std::uint32_t>(summary_.size())});
        link.writer.send_data(summary_);
        link.sending_body = true;
    } else if (std::exchange(link.rows_due, false)) {
        link.writer.send(message::Rows{standing_by_ ? 0 : rows_});
    } else if (std::exchange(link.update_due, false)) {
        link.writer.send(update_);
        link.sending_weights = link.sending_body = update_.form == message::Update::Form::weights;
        if (link.sending_body) codec_.begin_upload(update_.round, update_.offset);
    } else if (std::exchange(link.heartbeat_due, false)) {
        if (std::exchange(active_, false)) ++other_steps_;
        const std::uint64_t work = samples_done_ + other_steps_;
        const bool of_frozen = task_.id == 0 && (link.has_frozen || link.incoming == Body::frozen);
        link.writer.send(
            message::Heartbeat{task_.id, of_frozen ? link.document_received : model_bytes_ + work});
    } else {
        return queue_batch();
    }
    return true;
}

void WorkerProtocol::advance(Instant now) noexcept {
    const Milliseconds timeout = job_.worker_timeout;
    const auto step = ticker_.step(now, Liveness::tick(timeout));
    if (!step) return;
    if (without_leader_) *without_leader_ += step->attended;
    if (without_leader_ > job_.abandon_after && connection_.stage != Connection::Stage::open &&
        !ended()) {
        part({.reason = Parting::leader_gone,
              .limit = static_cast<std::uint64_t>(job_.abandon_after)},
             false);
    }
    if (connection_.stage == Connection::Stage::down) return;
    connection_.liveness.pass(*step);
    if (connection_.liveness.heartbeat_due(timeout)) connection_.heartbeat_due = true;
    if (!connection_.liveness.silent(timeout)) return;
    if (connection_.stage == Connection::Stage::open) {
        part({.reason = Parting::silent,
              .limit = static_cast<std::uint64_t>(Liveness::silence_limit(timeout))},
             false);
    }
    connection_.stage = Connection::Stage::over;
    connection_.writer = {};
}

Instant WorkerProtocol::deadline() const noexcept {
    return ticker_.deadline(Liveness::tick(job_.worker_timeout));
}

void WorkerProtocol::describe(Bytes summary) noexcept {
    if (state_ != State::describing) return;
    const auto parsed = parse_summary(summary);
    if (!parsed || summary.size() > limits::document_bytes) {
        leave({.reason = Parting::unusable_data});
        return;
    }
    summary_ = summary;
    rows_ = parsed->rows;
    state_ = State::admitting;
    connection_.summary_due = true;
}

void WorkerProtocol::report_progress(std::uint64_t samples_done) noexcept {
    if (state_ == State::training) samples_done_ = samples_done;
}

void WorkerProtocol::report_score(const message::Score& score) noexcept {
    if (state_ != State::training && state_ != State::scoring) return;
    score_ = score;
    score_.task = task_.id;
}

void WorkerProtocol::report_rows(std::uint32_t rows) noexcept {
    if (state_ < State::idle || ended()) return;
    standing_by_ = rows == 0;
    connection_.rows_due = true;
    if (!standing_by_) {
        rows_ = rows;
    } else if (state_ == State::training) {
        drop_task();
    }
}

void WorkerProtocol::finish() noexcept {
    if (state_ != State::scoring) return;
    connection_.score_due = score_.examples > 0;
    part({.reason = Parting::finished}, true);
}

void WorkerProtocol::finish_training(Trainer::State state, const Score& score) noexcept {
    if (state_ != State::training) return;
    state_ = State::answering;
    update_ = {.form = message::Update::Form::diverged,
               .agreement = agreement_,
               .task = task_.id,
               .round = task_.round};
    if (state == Trainer::State::finished) {
        update_.form = message::Update::Form::offer;
        update_.digest = codec_.update_digest();
        update_.codec = codec_.type();
        update_.examples = score.samples;
        update_.correct = score.correct;
        update_.loss = static_cast<float>(score.loss());
    }
    answer();
}

void WorkerProtocol::answer() noexcept {
    using Form = message::Update::Form;
    if (!connection_.task_confirmed) return;
    if (update_.form != Form::diverged) {
        update_.form = task_.send_at_once ? Form::weights : Form::offer;
    }
    update_.offset = 0;
    connection_.score_due = score_.examples > 0;
    connection_.update_due = true;
}

void WorkerProtocol::leave(const message::Goodbye& why) noexcept {
    if (ended()) return;
    drop_task();
    state_ = State::failed;
    part(why, true);
}

void WorkerProtocol::stop_sending() noexcept {
    connection_.writer.withdraw_data();
    connection_.sending_weights = false;
    connection_.sending_body = false;
    connection_.summary_due = false;
    connection_.update_due = false;
}

void WorkerProtocol::drop_task(std::optional<Rejection> why) noexcept {
    if (state_ < State::downloading || state_ > State::answering) return;
    stop_sending();
    connection_.task_confirmed = false;
    connection_.incoming = connection_.incoming == Body::gradient ? Body::unreadable : Body::none;
    state_ = State::idle;
    task_.id = 0;
    model_bytes_ = 0;
    samples_done_ = 0;
    other_steps_ = 0;
    has_learnt_ = false;
    score_ = {};
    connection_.score_due = false;
    rejection_ = why;
    host_.on_event(WorkerEvent::task_dropped);
}

/// Ends the connection and, unless the reason is a passing one, the worker.
void WorkerProtocol::part(const message::Goodbye& why, bool tell_leader) noexcept {
    parting_ = why;
    stop_sending();
    connection_.task_confirmed = false;
    if (connection_.stage == Connection::Stage::open) {
        connection_.stage = tell_leader ? Connection::Stage::parting : Connection::Stage::over;
    }
    // Its score is not worth a new connection.
    if (state_ == State::scoring) state_ = State::finished;
    if (!ended() && !is_passing(why.reason)) {
        drop_task();
        state_ = State::failed;
    }
    if (state_ < State::idle) state_ = State::joining;
    host_.on_event(ended() ? WorkerEvent::ended : WorkerEvent::interrupted);
}

}  // namespace fedling
