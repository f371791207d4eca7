// A leader's rounds: handing out the task, folding the updates in, and giving up on workers.

#include <fedling/federation/leader_protocol.hpp>

#include <algorithm>
#include <utility>

#include "federation/model_id.hpp"

namespace fedling {

void LeaderProtocol::next_round() noexcept {
    if (phase_ != Phase::between_rounds) return;
    starved_for_ = 0;
    round_.renew();
    if (rounds_done_ < config_.federation.rounds) {
        attempt_round();
    } else {
        phase_ = Phase::farewell;
        round_.begin_farewell(roster_);
        publish_task();
        for (const WorkerId worker : roster_.by_name()) {
            if (round_.standing(worker) == Round::Standing::out) send_task(worker);
        }
    }
    drive();
}

void LeaderProtocol::lead(const message::Task& task, Bytes body, std::uint64_t held) noexcept {
    FEDLING_ASSERT(phase_ == Phase::between_rounds);
    codec_.pass_on(task.from_held ? held : 0, sends_deltas(task.codec) ? body : Bytes());
    const std::uint32_t number = std::max<std::uint32_t>(task.round, 1);
    rounds_done_ = task.is_final ? number : number - 1;
    config_.federation.rounds = task.is_final ? number : std::max(task.rounds, number);
    handouts_.task.rate_share = task.rate_share;
    // A round here has counted only if its result did above.
    for (const WorkerId worker : roster_.by_name()) {
        if (roster_[worker].counted_in > task.counted_in) roster_[worker].counted_in = 0;
    }
    next_round();
}

void LeaderProtocol::cancel_round() noexcept {
    if (phase_ <= Phase::between_rounds || ended()) return;
    phase_ = Phase::between_rounds;
    for (const Candidate& worker : round_.chosen()) {
        uploads_.discard(worker.id);
        if (!round_.awaited(worker.id)) continue;
        write_off(worker.id);
        if (const auto connection = admitted_on(worker.id)) {
            outbox(*connection).send_dismiss({handouts_.task.id, Rejection::round_over});
        }
    }
}

bool LeaderProtocol::is_present(WorkerId worker) const noexcept {
    const Member& member = roster_[worker];
    return member.status == Member::Status::active && (member.is_set_aside || admitted_on(worker));
}

std::uint32_t LeaderProtocol::present() const noexcept {
    const auto workers = roster_.by_name();
    return static_cast<std::uint32_t>(std::count_if(
        workers.begin(), workers.end(), [&](WorkerId worker) { return is_present(worker); }));
}

LeaderProtocol::Activity LeaderProtocol::activity_of(WorkerId worker) const noexcept {
    const Member& member = roster_[worker];
    if (!member.connection) return member.is_set_aside ? Activity::set_aside : Activity::away;
    const WorkerConnection& peer = peers_[*member.connection];
    if (peer.stage == Stage::describing) return Activity::joining;
    if (phase_ != Phase::training && phase_ != Phase::farewell) return Activity::idle;
    switch (round_.standing(worker)) {
        case Round::Standing::working: break;
        case Round::Standing::delivered:
        case Round::Standing::folded: return Activity::done;
        default: return Activity::idle;
    }
    if (peer.outbox.owes_model() || phase_ == Phase::farewell) return Activity::downloading;
    const bool uploads = peer.incoming == Body::update || uploads_.is_waiting(worker);
    return uploads ? Activity::uploading : Activity::training;
}

void LeaderProtocol::attempt_round() noexcept {
    std::uint32_t present = 0;
    std::uint32_t possible = 0;
    bool any_barred = false;
    for (const WorkerId worker : roster_.by_name()) {
        if (round_.barred(worker, rounds_done_ + 1)) {
            any_barred = true;
        } else if (roster_[worker].status != Member::Status::applying) {
            ++possible;
            if (is_present(worker)) ++present;
        }
    }
    if (present >= round_.fewest_workers()) {
        begin_round();
    } else if (any_barred && possible < round_.fewest_workers()) {
        phase_ = Phase::between_rounds;
        if (!config_.relays) end_run(Phase::all_rejected, Parting::run_failed);
    } else if (std::exchange(phase_, Phase::below_quorum) != Phase::below_quorum) {
        observer_.on_event({.type = LeaderEvent::Type::below_quorum});
    }
}

void LeaderProtocol::begin_round() noexcept {
    const std::uint32_t number = rounds_done_ + 1;
    if (std::exchange(phase_, Phase::training) == Phase::below_quorum) {
        // After an outage or a restart, the first workers back must not run off without the rest.
        for (const WorkerId worker : roster_.by_name()) {
            Member& member = roster_[worker];
            if (member.lapsed_in == number) member.status = Member::Status::active;
            member.absent_for = 0;
        }
    }
    round_.begin(number, config_.seed, roster_, strategy_);
    round_age_ = 0;
    lost_worker_ = false;
    publish_task();
    strategy_.begin_round(round_.chosen(), model_);
    observer_.on_event({.type = LeaderEvent::Type::round_began});
}

void LeaderProtocol::publish_task() noexcept {
    const bool is_final = phase_ == Phase::farewell;
    const std::uint32_t number = rounds_done_ + (is_final ? 0 : 1);
    const float rate_share = config_.relays
                                 ? handouts_.task.rate_share
                                 : config_.schedule.share_at(number, config_.federation.rounds);
    codec_.share();
    handouts_.task = {.round = number,
                      .rounds = config_.federation.rounds,
                      .is_final = is_final,
                      .rate_share = rate_share};
    handouts_.task.id = task_id(handouts_.agreement, handouts_.task, model_id(model_));
}

std::optional<ConnectionId> LeaderProtocol::admitted_on(WorkerId worker) const noexcept {
    const auto connection = roster_[worker].connection;
    return connection && peers_[*connection].stage == Stage::admitted ? connection : std::nullopt;
}

void LeaderProtocol::send_task(WorkerId worker) noexcept {
    const auto connection = admitted_on(worker);
    if (!connection) return;
    // What a worker said it held is true only until it is sent its first task.
    message::Hello& hello = peers_[*connection].hello;
    const bool resumes = std::exchange(hello.task, 0) == handouts_.task.id;
    std::uint32_t offset = resumes ? hello.model_bytes : 0;
    if (config_.split != nullptr && !handouts_.task.is_final) {
        offset = align_turn(worker, offset, hello.has_learnt);
    }
    outbox(*connection)
        .send_task(offset, config_.send_at_once && uploads_.received(worker) == 0,
                   roster_[worker].counted_in);
}

/// Does whatever the latest event has made possible.
void LeaderProtocol::drive() noexcept {
    while (phase_ == Phase::training || phase_ == Phase::farewell) {
        while (const auto worker = round_.next_to_fold()) fold(*worker);
        while (const auto worker = round_.next_to_start()) send_task(*worker);
        while (const auto worker = uploads_.next_granted()) {
            outbox(*roster_[*worker].connection).send_proceed(uploads_.received(*worker));
        }
        if (!round_.settled()) return;
        conclude();
    }
}

void LeaderProtocol::fold(WorkerId worker) noexcept {
    const message::Update& header = uploads_.header(worker);
    if (const auto weights = uploads_.weights(worker)) {
        strategy_.fold({.name = roster_[worker].name.text(),
                        .examples = std::min(header.examples, round_.rows(worker)),
                        .loss = header.loss,
                        .weights = *weights},
                       model_);
    }
    uploads_.discard(worker);
    if (strategy_.order() == Strategy::Order::turns) publish_task();
}

void LeaderProtocol::conclude() noexcept {
    if (phase_ == Phase::farewell) {
        end_run(Phase::finished, Parting::finished);
    } else if (round_.has_quorum()) {
        strategy_.finish_round(model_);
        // A relay's result is rounded on its way up instead.
        if (check_weights(model_) || (!config_.relays && codec_.share() && check_weights(model_))) {
            return end_run(Phase::unusable_model, Parting::run_failed);
        }
        ++rounds_done_;
        for (const Candidate& worker : round_.chosen()) {
            if (round_.standing(worker.id) != Round::Standing::folded) continue;
            roster_[worker.id].counted_in = rounds_done_;
        }
        phase_ = Phase::between_rounds;
    } else if (starved_for_ > config_.federation.abandon_after) {
        end_run(Phase::abandoned, Parting::stopped);
    } else {
        // Counting this bounds the attempts, even if workers keep coming back only to fail again.
        // A long timeout must not use up the whole wait at once.
        const Milliseconds most = config_.federation.abandon_after / 10;
        if (lost_worker_) starved_for_ += std::min(config_.federation.worker_timeout, most);
        phase_ = Phase::between_rounds;
        attempt_round();
    }
}

void LeaderProtocol::write_off(WorkerId worker) noexcept {
    round_.write_off(worker);
    uploads_.discard(worker);
    if (const auto connection = admitted_on(worker)) {
        WorkerConnection& peer = peers_[*connection];
        peer.outbox.withdraw_task();
        if (peer.incoming != Body::none) peer.incoming = Body::unwanted;
    }
}

void LeaderProtocol::watch_round(Milliseconds time) noexcept {
    const FederationSettings& settings = config_.federation;
    if (phase_ == Phase::below_quorum) {
        starved_for_ += time;
        if (starved_for_ > settings.abandon_after) end_run(Phase::abandoned, Parting::stopped);
        if (!ended()) attempt_round();
        return;
    }
    if (phase_ != Phase::training && phase_ != Phase::farewell) return;

    uploads_.pass(time);
    round_age_ += time;
    const bool past_deadline = settings.round_deadline > 0 &&
                               round_age_ > settings.round_deadline && phase_ == Phase::training &&
                               round_.has_quorum();
    for (const Candidate& chosen : round_.chosen()) {
        const WorkerId worker = chosen.id;
        const bool awaits_turn = excused_ > 0 && !roster_[worker].connection;
        if (past_deadline && round_.awaited(worker)) {
            reject(worker, Rejection::round_over);
        } else if (round_.standing(worker) == Round::Standing::working && !awaits_turn &&
                   !uploads_.is_waiting(worker) && round_.wait_for(worker, time)) {
            if (const auto connection = roster_[worker].connection) {
                const auto limit = static_cast<std::uint64_t>(settings.worker_timeout);
                dismiss(*connection, {.reason = Parting::stalled, .limit = limit});
            } else {
                observer_.on_event({.type = LeaderEvent::Type::lapsed, .worker = chosen.name});
                lapse(worker);
            }
        }
    }
}

RoundResult LeaderProtocol::result() const noexcept {
    RoundResult result{.chosen = static_cast<std::uint32_t>(round_.chosen().size()),
                       .updates = round_.delivered()};
    for (const Candidate& worker : round_.chosen()) {
        if (round_.standing(worker.id) != Round::Standing::folded) continue;
        const message::Update& header = uploads_.header(worker.id);
        result.examples += header.examples;
        result.correct += header.correct;
        result.loss_sum += static_cast<double>(header.loss) * header.examples;
    }
    return result;
}

}  // namespace fedling
