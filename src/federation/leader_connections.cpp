// A leader's connections: their start, their messages, their timers and their end.

#include <fedling/federation/leader_protocol.hpp>

#include <algorithm>
#include <memory>

#include <fedling/nn/frozen.hpp>

#include "federation/dispatch.hpp"

namespace fedling {
namespace {

Architecture shared_layers(const LeaderConfig& config) noexcept {
    return trainable_part(workers_part(config.architecture, config.federation.split));
}

std::size_t frozen_parameters(const LeaderConfig& config) noexcept {
    return measure(config.architecture)->frozen_parameters;
}

Handouts handouts_for(const LeaderConfig& config, const LeaderCodec& model) noexcept {
    const FederationSettings& federation = config.federation;
    return {.job = {.seed = config.seed,
                    .input = config.architecture.input,
                    .layers = static_cast<std::uint8_t>(config.architecture.layers.size()),
                    .split = federation.split,
                    .training = config.training,
                    .local_epochs = federation.local_epochs,
                    .codec = federation.codec_settings(),
                    .needs_moments = config.needs_moments,
                    .worker_timeout = federation.worker_timeout,
                    .abandon_after = federation.abandon_after,
                    .recipe_bytes = static_cast<std::uint32_t>(config.recipe.size())},
            .layers = config.architecture.layers,
            .recipe = config.recipe,
            .model = &model,
            .batches = config.split};
}

/// Whether a worker whose connection ends this way will try again by itself.
bool may_return(Parting reason) noexcept {
    return reason == Parting::connection_lost || reason == Parting::silent ||
           reason == Parting::malformed || reason == Parting::replaced;
}

}  // namespace

std::size_t LeaderProtocol::memory_bytes(const LeaderConfig& config) noexcept {
    Carver counter;
    static_cast<void>(counter.take<WorkerConnection>(config.max_connections));
    const IndexQueue queue(counter, config.max_connections);
    const Roster roster(counter, config.max_workers);
    const Round round(counter, config.max_workers, config.federation, Strategy::Order::any);
    const LeaderCodec codec(counter, config.federation.codec_settings(), shared_layers(config), {});
    const Uploads uploads(counter, config.max_workers, nullptr, nullptr);
    return counter.used();
}

LeaderProtocol::LeaderProtocol(const LeaderConfig& config, std::span<float> model,
                               Strategy& strategy, UploadStore& store, LeaderObserver& observer,
                               MutableBytes memory) noexcept
    : LeaderProtocol(config, model, strategy, store, observer, Carver(memory)) {}

LeaderProtocol::LeaderProtocol(const LeaderConfig& config, std::span<float> model,
                               Strategy& strategy, UploadStore& store, LeaderObserver& observer,
                               Carver&& memory) noexcept
    : config_(config),
      model_(model.subspan(frozen_parameters(config), measure(shared_layers(config))->parameters)),
      strategy_(strategy),
      store_(store),
      observer_(observer),
      peers_(memory.take<WorkerConnection>(config.max_connections)),
      to_serve_(memory, config.max_connections),
      roster_(memory, config.max_workers),
      round_(memory, config.max_workers, config.federation, strategy.order()),
      codec_(memory, config.federation.codec_settings(), shared_layers(config), model_),
      uploads_(memory, config.max_workers, &store, &codec_),
      handouts_(handouts_for(config, codec_)) {
    handouts_.frozen = std::as_bytes(model.first(frozen_parameters(config)));
}

std::optional<ConnectionId> LeaderProtocol::connect(std::string_view proven_name) noexcept {
    if (ended() || (!first_unused_ && peers_used_ == peers_.size())) return std::nullopt;
    const ConnectionId connection = first_unused_ ? *first_unused_ : peers_used_++;
    if (first_unused_) first_unused_ = peers_[connection].next_unused;
    WorkerConnection& peer = *std::construct_at(&peers_[connection]);
    peer.stage = Stage::greeting;
    peer.serial = ++connections_opened_;
    peer.hello.name = proven_name;
    return connection;
}

void LeaderProtocol::disconnect(ConnectionId connection) noexcept {
    part(connection, {.reason = Parting::connection_lost}, false);
    peers_[connection].stage = Stage::unused;
    peers_[connection].next_unused = first_unused_;
    first_unused_ = connection;
    drive();
}

bool LeaderProtocol::can_wait(ConnectionId connection) const noexcept {
    // A worker that returns describes its data anew. If turns went on meanwhile, there might never
    // be a moment when all have done so.
    const Stage stage = peers_[connection].stage;
    // Frozen weights that are cut off must be sent again from their start.
    return (stage == Stage::admitted && peers_[connection].frozen_bytes_due == 0) ||
           (stage == Stage::gathered && gathered_ == roster_.by_name().size());
}

void LeaderProtocol::set_aside(ConnectionId connection) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage == Stage::gathered || peer.stage == Stage::admitted) {
        roster_[peer.worker].is_set_aside = true;
    }
    peer.is_placeholder = peer.stage == Stage::gathered;
    peer.liveness = {};
    if (!peer.is_placeholder) disconnect(connection);
}

void LeaderProtocol::receive(ConnectionId connection, Bytes input) noexcept {
    WorkerConnection& peer = peers_[connection];
    uploads_.note_traffic(input.size());
    while (peer.stage != Stage::closing) {
        const auto piece = peer.reader.next(input);
        if (!piece) break;
        // A hello in slow motion buys no time, since only whole pieces count.
        peer.liveness.since_heard = 0;
        if (piece->too_long || !handle(connection, piece->type, piece->payload)) {
            dismiss(connection, {Parting::malformed, static_cast<std::uint64_t>(piece->type)});
        }
        drive();
    }
}

bool LeaderProtocol::handle(ConnectionId connection, MessageType type, Bytes payload) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage == Stage::greeting) {
        return type == MessageType::hello && on_hello(connection, payload);
    }
    if (type != MessageType::data && type != MessageType::end) {
        return dispatch<message::Goodbye, message::Heartbeat, message::Summary, message::Update,
                        message::Score, message::Rows, message::Fallback, message::Batch>(
            type, payload, [&](const auto& message) { return on_message(connection, message); });
    }
    const bool ends = type == MessageType::end;
    const Body body = peer.incoming;
    if (ends) peer.incoming = Body::none;
    if (body == Body::summary) {
        return ends ? on_summary_end(connection) : on_summary_data(connection, payload);
    }
    if (body == Body::batch) {
        return ends ? on_batch_end(connection) : on_batch_data(peer.worker, payload);
    }
    if (body == Body::update && ends) on_update_end(peer.worker);
    if (body == Body::update && !ends) on_update_data(peer.worker, payload);
    return body != Body::none;
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Goodbye& goodbye) noexcept {
    part(connection, goodbye, true);
    outbox(connection).abandon();
    return true;
}

std::size_t LeaderProtocol::transmit(ConnectionId connection, MutableBytes output) noexcept {
    WorkerConnection& peer = peers_[connection];
    const bool is_gradient = peer.stage == Stage::admitted && peer.outbox.sends_gradient();
    const std::size_t written = peer.outbox.transmit(output, handouts_);
    if (is_gradient) note_batch_bytes(peer.worker, written);
    note_sent(connection, written);
    return written;
}

MutableBytes LeaderProtocol::input_in_place(ConnectionId connection) noexcept {
    const WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted || peer.incoming != Body::update) return {};
    return peer.reader.input_in_place(uploads_.room(peer.worker));
}

Bytes LeaderProtocol::output_in_place(ConnectionId connection) noexcept {
    return peers_[connection].outbox.output_in_place();
}

void LeaderProtocol::skip_output(ConnectionId connection, std::size_t count) noexcept {
    peers_[connection].outbox.skip_output(count);
    note_sent(connection, count);
}

void LeaderProtocol::note_sent(ConnectionId connection, std::size_t bytes) noexcept {
    if (bytes > 0) peers_[connection].liveness.since_spoke = 0;
    uploads_.note_traffic(bytes);
}

bool LeaderProtocol::wants_close(ConnectionId connection) const noexcept {
    return peers_[connection].outbox.finished();
}

std::optional<ConnectionId> LeaderProtocol::next_to_serve() noexcept {
    while (const auto connection = to_serve_.pop()) {
        const WorkerConnection& peer = peers_[*connection];
        if (peer.stage == Stage::unused) continue;
        if (!peer.is_placeholder) return connection;
        if (peer.stage != Stage::gathered) disconnect(*connection);
    }
    return std::nullopt;
}

/// For adding to: the connection will be served.
Outbox& LeaderProtocol::outbox(ConnectionId connection) noexcept {
    to_serve_.push(connection);
    return peers_[connection].outbox;
}

void LeaderProtocol::dismiss(ConnectionId connection, const message::Goodbye& why) noexcept {
    part(connection, why, false);
    outbox(connection).send_goodbye(why);
}

/// Cuts the tie between a connection and its worker.
void LeaderProtocol::part(ConnectionId connection, const message::Goodbye& why,
                          bool by_worker) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage == Stage::closing) return;
    const bool had_worker = peer.stage != Stage::greeting;
    release_summary(connection);
    peer.stage = Stage::closing;
    peer.liveness = {};
    const bool is_routine =
        had_worker && roster_[peer.worker].is_set_aside &&
        (why.reason == Parting::connection_lost || why.reason == Parting::replaced);
    if (!ended() && !is_routine) {
        observer_.on_event({.type = LeaderEvent::Type::parted,
                            .worker = peer.hello.name.text(),
                            .connection = connection,
                            .parting = why,
                            .by_worker = by_worker});
    }
    if (!had_worker) return;

    Member& member = roster_[peer.worker];
    member.connection.reset();
    uploads_.suspend(peer.worker);
    if (member.status == Member::Status::applying) {
        roster_.remove(peer.worker);
    } else if (!may_return(why.reason) && !ended()) {
        lapse(peer.worker);
    }
}

void LeaderProtocol::lapse(WorkerId worker) noexcept {
    roster_[worker].status = Member::Status::lapsed;
    roster_[worker].is_set_aside = false;
    roster_[worker].lapsed_in = rounds_done_ + 1;
    if (!round_.awaited(worker)) return;
    write_off(worker);
    lost_worker_ = true;
}

Milliseconds LeaderProtocol::tick() const noexcept {
    const FederationSettings& settings = config_.federation;
    const Milliseconds shortest = settings.round_deadline == 0
                                      ? settings.worker_timeout
                                      : std::min(settings.round_deadline, settings.worker_timeout);
    return std::min(Liveness::tick(shortest), Uploads::patience);
}

void LeaderProtocol::advance(Instant now) noexcept {
    const auto step = ticker_.step(now, tick());
    if (!step) return;
    watch_connections(*step);
    if (ended()) return;
    watch_absentees(step->attended);
    watch_round(step->attended);
    drive();
}

void LeaderProtocol::watch_connections(Ticker::Step step) noexcept {
    const Milliseconds timeout = config_.federation.worker_timeout;
    const auto limit = static_cast<std::uint64_t>(Liveness::silence_limit(timeout));
    for (ConnectionId connection = 0; connection < peers_used_; ++connection) {
        WorkerConnection& peer = peers_[connection];
        if (peer.stage == Stage::unused || peer.outbox.finished()) continue;
        peer.liveness.pass(step);
        if (peer.liveness.silent(peer.is_placeholder ? 2 * (timeout + excused_) : timeout)) {
            part(connection, {.reason = Parting::silent, .limit = limit}, false);
            outbox(connection).abandon();
        } else if (peer.stage != Stage::greeting && peer.liveness.heartbeat_due(timeout)) {
            outbox(connection).send_heartbeat();
        }
    }
}

void LeaderProtocol::watch_absentees(Milliseconds time) noexcept {
    for (const WorkerId worker : roster_.by_name()) {
        Member& member = roster_[worker];
        member.absent_for = member.connection ? 0 : member.absent_for + time;
        if (member.status == Member::Status::active &&
            member.absent_for > config_.federation.worker_timeout + excused_) {
            observer_.on_event({.type = LeaderEvent::Type::lapsed, .worker = member.name.text()});
            lapse(worker);
        }
    }
}

void LeaderProtocol::stop(Parting reason) noexcept {
    if (!ended()) end_run(Phase::stopped, reason);
}

void LeaderProtocol::end_run(Phase phase, Parting reason) noexcept {
    phase_ = phase;
    for (ConnectionId connection = 0; connection < peers_used_; ++connection) {
        const Stage stage = peers_[connection].stage;
        if (stage == Stage::unused || stage == Stage::closing) continue;
        dismiss(connection, {.reason = reason});
    }
}

}  // namespace fedling
