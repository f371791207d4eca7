// What a leader makes of the workers' progress and updates.

#include <fedling/federation/leader_protocol.hpp>

#include <algorithm>
#include <cmath>

namespace fedling {
namespace {

/// Sending an update comes after any amount of receiving and training.
constexpr std::uint64_t upload_progress = std::uint64_t{1} << 63;

/// How many heartbeats may show work on a task other than receiving and training.
constexpr std::uint64_t most_other_steps = 1U << 14;

std::optional<Rejection> check_header(const message::Update& update, std::uint32_t rows) noexcept {
    if (update.form == message::Update::Form::diverged) return Rejection::diverged;
    if (update.examples == 0 || update.examples > rows || update.correct > update.examples) {
        return Rejection::impossible_examples;
    }
    if (!std::isfinite(update.loss)) return Rejection::not_finite;
    return std::nullopt;
}

}  // namespace

bool LeaderProtocol::on_message(ConnectionId connection,
                                const message::Heartbeat& heartbeat) noexcept {
    const WorkerId worker = peers_[connection].worker;
    // Before its first task, a worker's progress is the frozen weights that it has received.
    std::uint32_t& due = peers_[connection].frozen_bytes_due;
    const std::uint64_t frozen = handouts_.frozen.size();
    const std::uint64_t left =
        heartbeat.task == 0 ? frozen - std::min(heartbeat.progress, frozen) : 0;
    if (left < due) {
        due = static_cast<std::uint32_t>(left);
        round_.note_activity(worker);
    }
    if (heartbeat.task == handouts_.task.id) {
        const std::uint64_t most =
            max_encoded_bytes(model_.size()) +
            std::uint64_t{roster_[worker].rows} * handouts_.job.local_epochs + most_other_steps;
        round_.note_progress(worker, std::min(heartbeat.progress, most));
    }
    return true;
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Score& score) noexcept {
    const WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted || score.examples == 0 || score.correct > score.examples) {
        return false;
    }
    const bool wanted =
        phase_ == Phase::farewell || round_.standing(peer.worker) == Round::Standing::working;
    if (wanted && score.task == handouts_.task.id) {
        observer_.on_event(
            {.type = LeaderEvent::Type::scored, .worker = peer.hello.name.text(), .score = score});
    }
    return true;
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Rows& rows) noexcept {
    const WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted || rows.rows > limits::rows) return false;
    Member& member = roster_[peer.worker];
    observer_.on_event(
        {.type = LeaderEvent::Type::rows_changed, .worker = member.name.text(), .rows = rows.rows});
    if (rows.rows == 0) {
        lapse(peer.worker);
        member.lapsed_in = 0;  // Unlike one that was cut off, it must not be waited for.
    } else {
        member.status = Member::Status::active;
        member.rows = rows.rows;
    }
    return true;
}

std::optional<Rejection> LeaderProtocol::misdirected(WorkerId worker,
                                                     const message::Update& update) const noexcept {
    if (update.agreement != handouts_.agreement) return Rejection::wrong_job;
    if (update.round != handouts_.task.round || phase_ == Phase::farewell) {
        return Rejection::wrong_round;
    }
    switch (round_.standing(worker)) {
        case Round::Standing::delivered:
        case Round::Standing::folded: return Rejection::duplicate;
        case Round::Standing::working:
            if (update.task == handouts_.task.id) return std::nullopt;
            [[fallthrough]];
        default: return Rejection::wrong_round;
    }
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Update& update) noexcept {
    using Form = message::Update::Form;
    WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted || update.form < Form::offer ||
        update.form > Form::diverged) {
        return false;
    }
    const WorkerId worker = peer.worker;
    peer.incoming = update.form == Form::weights ? Body::unwanted : Body::none;

    if (const auto why = misdirected(worker, update)) {
        // The answer to an earlier task may cross with this one, whose own answer is still to come.
        const bool is_late = *why == Rejection::wrong_round && update.round <= handouts_.task.round;
        if (round_.standing(worker) == Round::Standing::working && !is_late) {
            reject(worker, *why);
        } else {
            report_rejection(worker, *why);
        }
    } else if (const auto fault = check_header(update, roster_[worker].rows)) {
        reject(worker, *fault);
    } else {
        uploads_.announce(worker, update);
        round_.note_progress(worker, upload_progress);
        if (update.form == Form::weights && uploads_.open(worker, update.offset)) {
            peer.incoming = Body::update;
        } else {
            uploads_.request_room(worker);
        }
    }
    return true;
}

void LeaderProtocol::on_update_data(WorkerId worker, Bytes piece) noexcept {
    if (!uploads_.append(worker, piece)) return reject(worker, Rejection::wrong_size);
    round_.note_progress(worker, upload_progress + uploads_.received(worker));
}

void LeaderProtocol::on_update_end(WorkerId worker) noexcept {
    std::optional<Rejection> why = uploads_.check(worker);
    if (!why && config_.split != nullptr) why = config_.split->check_turn(uploads_.header(worker));
    if (why) return reject(worker, *why);
    round_.deliver(worker);
    peers_[*roster_[worker].connection].outbox.withdraw_task();
    observer_.on_event(
        {.type = LeaderEvent::Type::update_accepted, .worker = roster_[worker].name.text()});
}

/// Goes on without a worker that is awaited, and tells it why.
void LeaderProtocol::reject(WorkerId worker, Rejection why) noexcept {
    write_off(worker);
    round_.bar(worker, handouts_.task.round);
    if (const auto connection = admitted_on(worker)) {
        peers_[*connection].hello.task = 0;
        outbox(*connection).send_dismiss({handouts_.task.id, why});
    }
    report_rejection(worker, why);
}

void LeaderProtocol::report_rejection(WorkerId worker, Rejection why) noexcept {
    observer_.on_event({.type = LeaderEvent::Type::update_rejected,
                        .worker = roster_[worker].name.text(),
                        .rejection = why});
}

}  // namespace fedling
