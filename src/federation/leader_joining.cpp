// How a worker joins: hello, job, summary, schema.

#include <fedling/federation/leader_protocol.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include <fedling/federation/schema_pool.hpp>
#include <fedling/spec/digest.hpp>

namespace fedling {
namespace {

std::uint64_t digest_message(const auto& message, std::uint64_t seed) noexcept {
    std::array<std::byte, message::max_bytes> buffer;
    ByteWriter writer(buffer);
    message::write(writer, message);
    return digest(std::span(buffer).first(writer.size()), seed);
}

std::uint64_t agreement_on(const Handouts& handouts) noexcept {
    std::uint64_t agreement = digest_message(handouts.job, 0);
    for (const Layer& layer : handouts.layers) {
        agreement = digest_message(message::Layer{layer}, agreement);
    }
    if (!handouts.frozen.empty()) agreement = digest(handouts.frozen, agreement);
    return digest(handouts.schema, digest(handouts.recipe, agreement)) | 1;
}

}  // namespace

bool LeaderProtocol::on_hello(ConnectionId connection, Bytes payload) noexcept {
    // The version comes first in every release; what follows it may differ.
    const auto version = ByteReader(payload).read<std::uint16_t>();
    const auto hello = message::parse<message::Hello>(payload);
    WorkerConnection& peer = peers_[connection];
    const Name proven = peer.hello.name;
    if (hello && proven.empty()) peer.hello.name = hello->name;
    if (version != protocol_version) {
        dismiss(connection, {Parting::wrong_version, version, protocol_version});
        return true;
    }
    if (!hello || hello->name.empty()) return false;
    if (!proven.empty() && proven.text() != hello->name.text()) {
        dismiss(connection, {.reason = Parting::wrong_name, .label = proven});
        return true;
    }
    peer.hello = *hello;

    auto worker = enter(hello->name.text());
    peer.is_next_turn = worker && roster_[*worker].is_set_aside;
    if (const auto rival = worker ? roster_[*worker].connection : std::nullopt) {
        // The older connection is that of a worker that has restarted, or of a namesake.
        const bool is_newer = peer.serial > peers_[*rival].serial;
        dismiss(is_newer ? *rival : connection, {.reason = Parting::replaced});
        if (!is_newer) return true;
        worker = enter(hello->name.text());
    }
    if (!worker) {
        dismiss(connection, {.reason = Parting::no_room, .limit = roster_.capacity()});
        return true;
    }
    peer.worker = *worker;
    peer.stage = Stage::describing;
    roster_[*worker].connection = connection;
    roster_[*worker].is_set_aside = false;
    if (hello->task != handouts_.task.id) round_.note_restart(*worker);

    if (hello->agreement == 0 || hello->agreement != handouts_.agreement) {
        peer.hello.task = 0;
        outbox(connection).assume(config_.federation.codec, 0);
        outbox(connection).send_job();
    } else if (hello->rows == 0 || hello->rows > limits::rows) {
        return false;
    } else {
        outbox(connection).assume(hello->codec, hello->held);
        announce_joined(connection);
        admit(connection);
    }
    return true;
}

std::optional<WorkerId> LeaderProtocol::enter(std::string_view name) noexcept {
    const std::size_t known = roster_.by_name().size();
    const auto worker = roster_.enter(name);
    if (roster_.by_name().size() > known) {
        round_.introduce(*worker);
        uploads_.introduce(*worker);
    }
    return worker;
}

UploadStore::Key LeaderProtocol::summary_key(ConnectionId connection) const noexcept {
    return config_.max_workers + connection;
}

Bytes LeaderProtocol::load_summary(ConnectionId connection) noexcept {
    return store_.load(summary_key(connection), peers_[connection].summary_bytes);
}

void LeaderProtocol::release_summary(ConnectionId connection) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (std::exchange(peer.holds_summary, false)) store_.release(summary_key(connection));
    if (peer.stage == Stage::gathered && --gathered_ < config_.federation.workers &&
        phase_ == Phase::pooling) {
        phase_ = Phase::gathering;
    }
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Summary& summary) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::describing || peer.holds_summary ||
        summary.bytes > limits::document_bytes) {
        return false;
    }
    peer.holds_summary = store_.reserve(summary_key(connection), summary.bytes, true);
    if (!peer.holds_summary) dismiss(connection, {Parting::no_room, summary.bytes});
    peer.summary_bytes = summary.bytes;
    peer.incoming = Body::summary;
    return true;
}

bool LeaderProtocol::on_summary_data(ConnectionId connection, Bytes piece) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (piece.size() > peer.summary_bytes - peer.summary_received) return false;
    store_.write(summary_key(connection), peer.summary_received, piece);
    peer.summary_received += static_cast<std::uint32_t>(piece.size());
    return true;
}

bool LeaderProtocol::on_summary_end(ConnectionId connection) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.summary_received != peer.summary_bytes) return false;
    const auto summary = parse_summary(load_summary(connection));
    if (!summary) return false;
    const std::uint32_t columns = summary->layout.features + summary->layout.targets;
    if (config_.needs_moments && summary->moments.size() != columns) return false;
    peer.hello.rows = summary->rows;
    peer.columns_key = columns_key(summary->layout);
    if (!accept_summary(connection, config_.expected)) return true;

    peer.stage = Stage::gathered;
    ++gathered_;
    announce_joined(connection);
    if (handouts_.agreement != 0) {
        outbox(connection).send_schema();
        admit(connection);
    } else if (gathered_ >= config_.federation.workers) {
        phase_ = Phase::pooling;
    }
    return true;
}

/// Returns the worker's summary if it fits `expected`, and otherwise refuses the worker.
std::optional<SummaryView> LeaderProtocol::accept_summary(ConnectionId connection,
                                                          const RowLayout& expected) noexcept {
    const auto summary = parse_summary(load_summary(connection));
    const auto why = summary ? mismatch(summary->layout, expected)
                             : message::Goodbye{.reason = Parting::no_room};
    if (!why) return summary;
    dismiss(connection, *why);
    return std::nullopt;
}

void LeaderProtocol::announce_joined(ConnectionId connection) noexcept {
    if (peers_[connection].is_next_turn) return;
    const message::Hello& hello = peers_[connection].hello;
    observer_.on_event({.type = LeaderEvent::Type::joined,
                        .worker = hello.name.text(),
                        .connection = connection,
                        .rows = hello.rows,
                        .memory_bytes = hello.memory_bytes,
                        .returning = hello.agreement != 0});
}

void LeaderProtocol::admit(ConnectionId connection) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage == Stage::gathered) {
        peer.frozen_bytes_due = static_cast<std::uint32_t>(handouts_.frozen.size());
    }
    release_summary(connection);
    peer.stage = Stage::admitted;
    roster_[peer.worker].status = Member::Status::active;
    roster_[peer.worker].rows = peer.hello.rows;
    send_any_task(peer.worker);
}

/// Sends the task if it is due to this worker.
void LeaderProtocol::send_any_task(WorkerId worker) noexcept {
    if (round_.standing(worker) == Round::Standing::working || phase_ == Phase::farewell) {
        send_task(worker);
    }
}

bool LeaderProtocol::on_message(ConnectionId connection,
                                const message::Fallback& /*fallback*/) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted) return false;
    if (peer.outbox.uses_float32()) return true;
    observer_.on_event({.type = LeaderEvent::Type::fell_back,
                        .worker = peer.hello.name.text(),
                        .connection = connection});
    if (peer.outbox.fall_back()) send_any_task(peer.worker);
    return true;
}

/// In name order. `visit` may refuse the worker.
void LeaderProtocol::for_each_gathered(auto visit) const noexcept {
    for (std::size_t place = 0; place < roster_.by_name().size();) {
        const std::size_t members = roster_.by_name().size();
        const auto connection = roster_[roster_.by_name()[place]].connection;
        if (connection && peers_[*connection].stage == Stage::gathered) visit(*connection);
        if (roster_.by_name().size() == members) ++place;
    }
}

/// The first worker by name that has the columns which most have, so that one worker with the wrong
/// file cannot turn away all the others. This is Boyer and Moore's majority vote.
ConnectionId LeaderProtocol::most_typical() const noexcept {
    std::uint64_t leading = 0;
    std::int64_t margin = 0;
    for_each_gathered([&](ConnectionId connection) {
        const std::uint64_t key = peers_[connection].columns_key;
        if (key == 0) return;
        if (margin == 0) leading = key;
        margin += key == leading ? 1 : -1;
    });
    std::optional<ConnectionId> first;
    for_each_gathered([&](ConnectionId connection) {
        if (!first && peers_[connection].columns_key == leading) first = connection;
    });
    return *first;
}

std::uint32_t LeaderProtocol::max_classes() const noexcept {
    if (config_.expected.targets > 0) return 0;
    const std::uint32_t outputs = measure(config_.architecture)->output.values();
    return std::clamp<std::uint32_t>(outputs, 2, limits::classes);
}

void LeaderProtocol::stop_gathering() noexcept {
    if (phase_ == Phase::gathering && gathered_ >= round_.fewest_workers()) phase_ = Phase::pooling;
}

std::size_t LeaderProtocol::pool_bytes() const noexcept {
    return SchemaPool::memory_bytes(peers_[most_typical()].summary_bytes, max_classes());
}

Result<SummaryView, message::Goodbye> LeaderProtocol::pool(MutableBytes memory,
                                                           TermSink* terms) noexcept {
    FEDLING_ASSERT(phase_ == Phase::pooling);
    const Bytes reference = load_summary(most_typical());
    if (reference.empty()) return message::Goodbye{.reason = Parting::no_room};
    SchemaPool pool(reference, max_classes(), memory);
    std::optional<message::Goodbye> overflow;
    for_each_gathered([&](ConnectionId connection) {
        const auto summary = accept_summary(connection, pool.columns());
        if (summary && terms != nullptr && !terms->add(summary->terms)) {
            return dismiss(connection, {.reason = Parting::unusable_data});
        }
        if (const auto label = summary ? pool.add(*summary) : std::nullopt) {
            overflow = {
                .reason = Parting::too_many_classes, .limit = max_classes(), .label = *label};
        }
    });
    if (overflow) return *overflow;
    return pool.pooled();
}

void LeaderProtocol::restore(std::string_view name, std::uint32_t rows, bool lapsed,
                             std::uint32_t counted_in) noexcept {
    if (const auto worker = enter(name)) {
        roster_[*worker].status = lapsed ? Member::Status::lapsed : Member::Status::active;
        roster_[*worker].rows = rows;
        roster_[*worker].counted_in = counted_in;
    }
}

void LeaderProtocol::begin(Bytes schema, std::uint32_t rounds_done) noexcept {
    FEDLING_ASSERT(phase_ <= Phase::pooling && parse_schema(schema));
    config_.expected = parse_schema(schema)->layout;
    handouts_.schema = schema;
    handouts_.agreement = agreement_on(handouts_);
    rounds_done_ = rounds_done;
    codec_.start(config_.random_start && rounds_done == 0);
    phase_ = Phase::between_rounds;
    for_each_gathered([&](ConnectionId connection) {
        if (!accept_summary(connection, config_.expected)) return;
        outbox(connection).send_schema();
        admit(connection);
    });
}

}  // namespace fedling
