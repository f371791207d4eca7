#include <fedling/c_api/leader.h>

#include <array>
#include <memory>
#include <utility>

#include <fedling/federation/schema_pool.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/nn/initialize.hpp>

#include "c_api/job.hpp"
#include "c_api/learner.hpp"
#include "c_api/model.hpp"
#include "c_api/predictor.hpp"
#include "c_api/status.hpp"
#include "c_api/upload_memory.hpp"
#include "c_api/wire.hpp"

using namespace fedling;
using namespace fedling::c_api;

namespace {

using Phase = LeaderProtocol::Phase;

struct Port {
    Port(const fedling_port& port, LeaderProtocol& leader, Board& board,
         MutableBytes memory) noexcept
        : link(leader), wire(port, Role::leader, link, board, memory) {}

    LeaderLink link;
    Wire wire;
};

/// Where the parts of a leader lie in its memory. Given no memory, it adds up their sizes.
struct Parts {
    Parts(const fedling_leader_config& config, Memory& memory) noexcept;

    LeaderConfig settings;
    std::span<float> model;
    std::span<std::int64_t> sums;
    MutableBytes protocol;
    std::span<std::string_view> revoked;
    std::span<Port> ports;
    MutableBytes links;
    MutableBytes roster;
    MutableBytes learner;
    std::span<MutableBytes> upload_entries;
    MutableBytes uploads;
    std::size_t summary_room = 0;  // For workers that have restarted, while others upload.
    std::size_t enough_for_uploads = 0;
};

/// A checkpoint has each worker's name, its rows, whether it has lapsed and when it last counted.
constexpr std::size_t member_bytes = 1 + limits::worker_name_bytes + 4 + 1 + 4;

Parts::Parts(const fedling_leader_config& config, Memory& memory) noexcept
    : settings(config_of(*config.job, memory)) {
    settings.max_connections = config.port_count + (config.data == nullptr ? 0 : 1);
    // A board that takes the place of another on a port has a name of its own.
    settings.max_workers = 2 * settings.max_connections;
    const ModelSizes sizes = *measure(settings.architecture);
    const CodecType codec = settings.federation.codec;
    model = memory.take<float>(sizes.parameters);
    const std::size_t shared = sizes.parameters - sizes.frozen_parameters;
    const bool averages = settings.federation.strategy == StrategyType::fedavg;
    sums = memory.take<std::int64_t>(averages ? shared : 0);
    protocol = memory.take(LeaderProtocol::memory_bytes(settings));
    revoked = memory.take<std::string_view>(config.key == nullptr ? 0 : config.key->revoked_count);
    ports = memory.take<Port>(config.port_count);
    std::size_t links_bytes = 0;
    for (const fedling_port& port : std::span(config.ports, config.port_count)) {
        links_bytes += link_bytes(port, config.key != nullptr);
    }
    links = memory.take(links_bytes);
    roster = memory.take(config.board.storage == nullptr ? 0 : settings.max_workers * member_bytes);
    upload_entries = memory.take<MutableBytes>(settings.max_workers + settings.max_connections);

    // No summary or schema is larger than this, if its names are short.
    constexpr std::size_t name_bytes = 16;
    const std::size_t columns = settings.expected.features + settings.expected.targets;
    const std::size_t moment_columns = settings.needs_moments ? columns : 0;
    const std::uint32_t classes =
        settings.expected.targets > 0 ? 0 : classes_for(sizes.output.values());
    const std::size_t document = std::max<std::size_t>(
        aligned(64 + (columns + classes) * name_bytes + moment_columns * sizeof(Moments)),
        aligned(config.job->model.schema_bytes));
    if (config.data != nullptr) {
        const auto plan = plan_training(settings.architecture, settings.training);
        const WorkerNeeds needs{0, document, moment_columns, document, codec};
        learner = memory.take(plan ? worker_bytes(*plan, needs, {}) : SIZE_MAX);
    }
    const std::size_t update = aligned(max_encoded_bytes(shared, codec));
    const std::size_t pooling = (settings.max_connections + 2) * document +
                                aligned(SchemaPool::memory_bytes(document, classes));
    const auto inference = plan_inference(settings.architecture, 1);
    const std::size_t predicting = inference ? aligned(inference->arena_bytes) : 0;
    summary_room = config.port_count * document;
    enough_for_uploads = document + std::max({summary_room + update, pooling, predicting});
    uploads = memory.rest();
    settings.send_at_once =
        uploads.size() >= document + summary_room + settings.max_workers * update;
}

fedling_status check(const fedling_leader_config* config) noexcept {
    if (config == nullptr || (config->ports == nullptr && config->port_count > 0) ||
        config->port_count > limits::workers ||
        (config->name != nullptr && !is_name(config->name))) {
        return FEDLING_BAD_ARGUMENT;
    }
    if (const fedling_status status = c_api::check(config->job)) return status;
    const fedling_key* const key = config->key;
    if (const fedling_status status = Board::check(config->board, key, Role::leader)) return status;
    if (key != nullptr && key->revoked_count > 0 &&
        (key->revoked == nullptr || !are_labels({key->revoked, key->revoked_count}))) {
        return FEDLING_WRONG_KEY;
    }
    for (const fedling_port& port : std::span(config->ports, config->port_count)) {
        if (const fedling_status status = Wire::check(port, key != nullptr)) return status;
    }
    if (config->data != nullptr && !is_sound(config->data)) return FEDLING_BAD_DATA;
    const std::uint32_t seats = config->port_count + (config->data == nullptr ? 0 : 1);
    return config->job->federation.workers <= seats ? FEDLING_OK : FEDLING_BAD_SETTINGS;
}

}  // namespace

struct fedling_leader final : LeaderObserver {  // NOLINT(readability-identifier-naming): C's name.
public:
    fedling_leader(const fedling_leader_config& config, const Parts& parts) noexcept
        : job_(*config.job),
          board_(config.board, config.key, parts.revoked),
          clock_({.context = config.board.context, .milliseconds = config.board.milliseconds},
                 nullptr),
          expected_(parts.settings.expected),
          model_(parts.model),
          roster_memory_(parts.roster),
          ports_(parts.ports),
          fedavg_(parts.settings.federation.weighting, parts.sums),
          uploads_(parts.upload_entries, parts.uploads, parts.settings.max_workers,
                   parts.summary_room),
          protocol_(parts.settings, model_,
                    parts.sums.empty() ? static_cast<Strategy&>(replace_) : fedavg_, uploads_,
                    *this, parts.protocol) {
        for (std::size_t index = 0; index < parts.revoked.size(); ++index) {
            std::construct_at(&parts.revoked[index], config.key->revoked[index]);
        }
        Memory links(parts.links);
        for (std::size_t index = 0; index < ports_.size(); ++index) {
            const fedling_port& port = config.ports[index];
            std::construct_at(&ports_[index], port, protocol_, board_,
                              links.take(link_bytes(port, config.key != nullptr)));
        }
        if (config.data != nullptr) {
            learner_.emplace(config.name == nullptr ? "leader" : config.name, *config.data, clock_,
                             Memory(parts.learner));
        }
        if (resume()) return;
        if (job_.model.parameters == nullptr) {
            initialize_parameters(parts.settings.architecture, job_.seed, model_);
        } else {
            std::copy_n(job_.model.parameters, model_.size(), model_.data());
        }
    }

    fedling_status poll() noexcept {
        if (is_over()) return status();
        for (Port& port : ports_) port.wire.receive();
        protocol_.advance(board_.now());
        if (learner_) serve_learner();
        if (protocol_.phase() == Phase::pooling) settle_schema();
        if (protocol_.phase() == Phase::between_rounds) finish_round();
        for (Port& port : ports_) port.wire.send();
        return FEDLING_BUSY;
    }

    [[nodiscard]] std::uint32_t idle_ms() const noexcept {
        if (is_over() || learner_is_busy_) return 0;
        Instant deadline = protocol_.deadline();
        for (const Port& port : ports_) deadline = std::min(deadline, port.wire.deadline());
        return board_.time_until(deadline);
    }

    fedling_status model(fedling_model& model) const noexcept {
        if (schema_.empty() || protocol_.phase() == Phase::unusable_model) return FEDLING_NO_MODEL;
        model = model_of(architecture_of(job_.model), model_.data(), schema_);
        return FEDLING_OK;
    }

    fedling_status predict(std::span<const float> features, std::span<float> outputs) noexcept {
        fedling_model whole;
        if (const fedling_status status = model(whole)) return status;
        const fedling_status status = predict_once(whole, uploads_.spare(), features, outputs);
        return status == FEDLING_OUT_OF_MEMORY && !protocol_.ended() ? FEDLING_BUSY : status;
    }

private:
    [[nodiscard]] bool is_over() const noexcept {
        return protocol_.ended() && std::all_of(ports_.begin(), ports_.end(), [](const Port& port) {
                   return port.wire.is_idle();
               });
    }

    [[nodiscard]] fedling_status status() const noexcept {
        switch (protocol_.phase()) {
            case Phase::finished: return FEDLING_OK;
            case Phase::abandoned: return FEDLING_CONNECTION_LOST;
            case Phase::stopped: return failure_;
            default: return FEDLING_DIVERGED;
        }
    }

    void fail(fedling_status status) noexcept {
        failure_ = status;
        protocol_.stop(Parting::run_failed);
    }

    void on_event(const LeaderEvent& event) noexcept override {
        using Type = LeaderEvent::Type;
        if (event.type == Type::joined) {
            board_.report({.type = FEDLING_EVENT_JOINED}, event.worker);
        } else if (event.type == Type::parted && event.parting.reason != Parting::finished) {
            board_.report_problem(status_of(event.parting.reason), event.worker);
        } else if (event.type == Type::update_rejected) {
            board_.report_problem(status_of(event.rejection), event.worker);
        }
    }

    /// The leader's own worker speaks the same protocol as the others, with no link in between.
    void serve_learner() noexcept {
        WorkerProtocol& worker = learner_->protocol();
        if (!own_connection_ && !worker.ended()) {
            own_connection_ = protocol_.connect({});
            if (own_connection_) worker.connect();
        }
        learner_is_busy_ = false;
        if (!own_connection_) return;
        worker.advance(board_.now());
        learner_->work();
        for (std::array<std::byte, 128> buffer;;) {
            const std::size_t down = protocol_.transmit(*own_connection_, buffer);
            worker.receive(std::span(buffer).first(down));
            const std::size_t up = worker.transmit(buffer);
            protocol_.receive(*own_connection_, std::span(buffer).first(up));
            if (down == 0 && up == 0) break;
        }
        learner_is_busy_ = learner_->has_work();
        if (!worker.wants_close() && !protocol_.wants_close(*own_connection_)) return;
        worker.disconnect();
        protocol_.disconnect(*std::exchange(own_connection_, std::nullopt));
        if (learner_->status() > FEDLING_BUSY && !protocol_.ended()) fail(learner_->status());
    }

    /// Keeps a copy of the schema, and leaves room for at least one update.
    bool keep_schema(Bytes schema) noexcept {
        const MutableBytes kept = uploads_.split_off(schema.size());
        if (kept.empty() || uploads_.size() < protocol_.codec().max_update_bytes()) return false;
        std::memmove(kept.data(), schema.data(), schema.size());
        schema_ = kept;
        return true;
    }

    void settle_schema() noexcept {
        Bytes schema = schema_bytes_of(job_.model);
        if (schema.empty()) {
            Memory scratch(uploads_.spare());
            const MutableBytes pool = scratch.take(protocol_.pool_bytes());
            if (!scratch.fits()) return fail(FEDLING_OUT_OF_MEMORY);
            const auto pooled = protocol_.pool(pool);
            if (!pooled) return fail(status_of(pooled.fault().reason));
            if (protocol_.phase() != Phase::pooling) return;
            schema = make_schema(job_, expected_, *pooled, scratch);
            if (!scratch.fits()) return fail(FEDLING_OUT_OF_MEMORY);
            if (!parse_schema(schema)) return fail(FEDLING_DATA_MISMATCH);
        }
        if (!keep_schema(schema)) return fail(FEDLING_OUT_OF_MEMORY);
        protocol_.begin(schema_);
    }

    bool resume() noexcept {
        Snapshot last;
        if (board_.storage() == nullptr || load(*board_.storage(), last) != FEDLING_OK ||
            last.run != run_digest(job_) || !keep_schema(schema_bytes_of(last.model))) {
            return false;
        }
        std::copy_n(last.model.parameters, model_.size(), model_.data());
        for (ByteReader reader(last.roster); !reader.rest().empty();) {
            Name name;
            std::uint32_t rows = 0;
            bool lapsed = false;
            std::uint32_t counted_in = 0;
            ReadFields{reader}(name, rows, lapsed, counted_in);
            if (reader.ok()) protocol_.restore(name.text(), rows, lapsed, counted_in);
        }
        rounds_reported_ = last.round;
        protocol_.begin(schema_, last.round);
        return true;
    }

    void checkpoint() noexcept {
        ByteWriter writer(roster_memory_);
        for (const WorkerId worker : protocol_.roster().by_name()) {
            const Member& member = protocol_.roster()[worker];
            if (member.status == Member::Status::applying) continue;
            WriteFields{writer}(member.name, member.rows, member.status == Member::Status::lapsed,
                                member.counted_in);
        }
        Snapshot snapshot{.round = protocol_.rounds_done(),
                          .run = run_digest(job_),
                          .roster = roster_memory_.first(writer.size())};
        model(snapshot.model);
        board_.store(snapshot);
    }

    void finish_round() noexcept {
        const std::uint32_t round = protocol_.rounds_done();
        const bool is_final = round >= job_.federation.rounds;
        fedling_event event{
            .type = FEDLING_EVENT_ROUND, .round = round, .rounds = job_.federation.rounds};
        if (std::exchange(rounds_reported_, round) != round) {
            if (board_.saves_after(round, is_final)) checkpoint();
            const RoundResult result = protocol_.result();
            event.score = score_of({static_cast<std::uint32_t>(result.examples),
                                    static_cast<std::uint32_t>(result.correct), result.loss_sum});
            board_.report(event);
        }
        event.type = FEDLING_EVENT_FINISHED;
        if (is_final) board_.report(event);
        protocol_.next_round();
        learner_is_busy_ = learner_.has_value();
    }

    const fedling_job& job_;
    Board board_;
    Board clock_;  // The learner's board, which neither reports nor stores.
    RowLayout expected_;
    std::span<float> model_;
    Bytes schema_;
    MutableBytes roster_memory_;
    std::span<Port> ports_;
    FedAvg fedavg_;
    Replace replace_;
    UploadMemory uploads_;
    LeaderProtocol protocol_;
    std::optional<Learner> learner_;
    std::optional<ConnectionId> own_connection_;
    bool learner_is_busy_ = false;
    std::uint32_t rounds_reported_ = 0;
    fedling_status failure_ = FEDLING_RUN_FAILED;
};

size_t fedling_leader_bytes(const fedling_leader_config* config) {
    if (check(config) != FEDLING_OK) return 0;
    Memory counter;
    counter.take<fedling_leader>(1);
    const Parts parts(*config, counter);
    counter.take(parts.enough_for_uploads);
    return counter.used();
}

fedling_status fedling_leader_init(fedling_leader** leader, const fedling_leader_config* config,
                                   void* memory, size_t memory_bytes) {
    Memory pieces(memory, memory_bytes);
    if (leader == nullptr || !pieces.is_usable()) return FEDLING_BAD_ARGUMENT;
    *leader = nullptr;
    if (const fedling_status status = check(config)) return status;
    pieces.take<fedling_leader>(1);
    const Parts parts(*config, pieces);
    pieces.take(parts.enough_for_uploads);
    if (!pieces.fits()) return FEDLING_OUT_OF_MEMORY;
    *leader = new (memory) fedling_leader(*config, parts);
    return FEDLING_OK;
}

fedling_status fedling_leader_poll(fedling_leader* leader) {
    return leader == nullptr ? FEDLING_BAD_ARGUMENT : leader->poll();
}

uint32_t fedling_leader_idle_ms(const fedling_leader* leader) {
    return leader->idle_ms();
}

fedling_status fedling_leader_model(const fedling_leader* leader, fedling_model* model) {
    return leader == nullptr || model == nullptr ? FEDLING_BAD_ARGUMENT : leader->model(*model);
}

fedling_status fedling_leader_predict(fedling_leader* leader, const float* features,
                                      uint32_t feature_count, float* outputs,
                                      uint32_t output_count) {
    if (leader == nullptr) return FEDLING_BAD_ARGUMENT;
    return leader->predict({features, feature_count}, {outputs, output_count});
}
