#include <fedling/lab/simulate.hpp>

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include <fedling/federation/split_worker.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/link/handshake.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/support/arena.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/thread_pool.hpp>

#include "lab/simulation.hpp"
#include "lab/time_sharing.hpp"
#include "runtime/exchange.hpp"
#include "runtime/feature_store.hpp"
#include "runtime/held_out.hpp"
#include "runtime/leader_run.hpp"
#include "runtime/live_page.hpp"
#include "runtime/parting_words.hpp"

namespace fedling {
namespace {

using Party = ComputationMeter::Party;

/// What a worker needs only while it has a task. There are one or two for each thread.
struct Bench {
    Buffer parameters;
    Arena arena;
};

/// A worker's task, which may pause and go on with another thread.
struct Errand {
    struct Progress {
        Bench bench;
        std::optional<DatasetSource> samples;
        std::optional<LocalTraining> training;
        message::Score held_out;
        std::chrono::duration<double> took{};
    };

    ConnectionId worker;
    std::uint64_t work_left;             // Samples to train on.
    std::unique_ptr<Progress> progress;  // Once it has begun.
};

/// The memory of all the workers. They are sent the same documents, so they share one copy.
struct SharedMemory {
    Buffer layers;
    Buffer schema;
    std::vector<Buffer> codecs;  // What a codec remembers is each worker's own.
    SplitWorker split;           // That of the worker whose turn it is.
};

/// One worker's host. Once the rounds have begun, it asks for nothing but its parameters.
struct Seat final : WorkerHost {
    explicit Seat(SharedMemory& memory) : shared(memory) {}

    MutableBytes provide(Use use, std::size_t bytes) noexcept override {
        switch (use) {
            case Use::layers: return shared.layers.resize(bytes);
            case Use::schema: return shared.schema.resize(bytes);
            case Use::codec: return shared.codecs.emplace_back(bytes).bytes();
            case Use::parameters: return bench->parameters.bytes();
            default: return {};
        }
    }
    void on_event(WorkerEvent /*event*/) noexcept override {}
    [[nodiscard]] bool scores_final_model() const noexcept override { return true; }
    [[nodiscard]] BatchSender* batches() noexcept override { return &shared.split; }

    SharedMemory& shared;
    Bench* bench = nullptr;  // While it has a task.
};

/// A worker that lets other threads use the leader while it encodes and decodes.
struct UnlockingWorker {
    std::size_t transmit(MutableBytes output) {
        lock.unlock();
        const std::size_t bytes = worker.transmit(output);
        lock.lock();
        return bytes;
    }
    void receive(Bytes input) {
        lock.unlock();
        worker.receive(input);
        lock.lock();
    }

    WorkerProtocol& worker;
    std::unique_lock<std::mutex>& lock;
};

class Simulation {
public:
    /// Over a channel there is one thread, whose time `air` shares out.
    Simulation(const Job& job, const std::vector<Split>& shards, const Split& data,
               const FederationOptions& options, Air* air)
        : job_(job),
          shards_(shards),
          air_(air),
          pool_(air == nullptr ? options.threads : 1),
          live_page_(options,
                     [this] {
                         const std::scoped_lock lock(mutex_);
                         return run_.live_page();
                     }),
          run_(job, {.options = options,
                     .data = {shards.front().train, data.test, data.validation},
                     .simulated = true,
                     .upload_memory_bytes = LeaderOptions{}.upload_memory_bytes,
                     .executor = &pool_}) {
        plan_ = or_throw(plan_training(job.model.architecture(), worker_settings(job)));
        if (const SplitSettings& split = job.federation.split; split.cut != 0) {
            split_plan_ =
                or_throw(plan_split(Role::worker, plan_.architecture, plan_.settings, split));
        }
        std::size_t rows = 0;
        for (const Split& shard : shards) rows += shard.train.size();
        const std::size_t row_bytes =
            FeatureStore::usual_limit_bytes() / std::max<std::size_t>(rows, 1);
        for (const Split& shard : shards) {
            features_.emplace_back(shard.train.has_labels(), row_bytes * shard.train.size());
        }
    }

    TrainResult run() {
        return run_.conclude(live_page_.page(), [this] {
            live_page_.serve_during([this] { run_rounds(); });
            return air_ == nullptr ? run_.finish(traffic_) : finish_over_air();
        });
    }

private:
    LeaderProtocol& leader() { return run_.protocol(); }

    void run_rounds() {
        std::unique_lock lock(mutex_);
        for (const Split& shard : shards_) join(shard);
        run_.settle_schema();
        Bench first = take_bench();
        for (Seat& seat : seats_) seat.bench = &first;
        while (const auto connection = leader().next_to_serve()) talk_and_check(*connection);
        const Bytes received = first.parameters.bytes().first(
            measure(plan_.architecture)->frozen_parameters * sizeof(float));
        frozen_.assign(received.begin(), received.end());
        benches_.push_back(std::move(first));
        while (leader().phase() == LeaderProtocol::Phase::between_rounds) {
            LeaderRun::Snapshot snapshot = run_.snapshot(traffic_);
            lock.unlock();
            run_.record(snapshot);
            lock.lock();
            run_.announce(snapshot.report);
            charge(Party::neither);
            leader().next_round();
            charge(Party::leader);
            while (serve_all(lock)) run_.check();
        }
    }

    TrainResult finish_over_air() try {
        const Costs costs = air_->costs();
        run_.log(describe(costs));
        return run_.finish(traffic_, costs.record());
    } catch (const RunError& error) {
        throw air_->explain(error);
    }

    void charge(Party party) {
        if (air_ != nullptr) air_->meter().charge(party);
    }

    void talk(ConnectionId index, auto&& worker) {
        count(index, exchange(leader(), index, worker, [&](Role sender, MutableBytes bytes) {
                  if (air_ != nullptr) air_->send_messages(sender, index, bytes);
              }));
    }

    void talk(ConnectionId index) { talk(index, workers_[index]); }

    /// Copying float32 takes less time than handing over the lock would.
    void send_weights(ConnectionId index, std::unique_lock<std::mutex>& lock) {
        if (job_.federation.codec == CodecType::float32) return talk(index);
        talk(index, UnlockingWorker{workers_[index], lock});
    }

    void count(ConnectionId index, Traffic moved) {
        traffic_.sent_bytes += moved.sent_bytes;
        traffic_.received_bytes += moved.received_bytes;
        if (air_ != nullptr) moved.retransmissions = air_->take_retransmissions();
        run_.ledger().add_traffic(workers_[index].name(), "simulated", moved);
    }

    /// Throws if the leader has refused the worker.
    void talk_and_check(ConnectionId index) {
        talk(index);
        run_.check();
        if (!workers_[index].ended()) return;
        Diagnosis why = describe(workers_[index].parting());
        why.file = shards_[index].train.file();
        why.place = workers_[index].name();
        throw InputError(why);
    }

    /// Connections are numbered in order, so a worker's index is also its connection's.
    void join(const Split& shard) {
        charge(Party::neither);
        const ConnectionId index = *leader().connect({});
        WorkerProtocol& worker =
            workers_.emplace_back(fmt::format("worker-{}", index), 0, seats_.emplace_back(memory_));
        worker.connect();
        talk_and_check(index);
        // This is all that TCP without keys adds to the messages.
        count(index, {link::Handshake::header_bytes, link::Handshake::header_bytes});
        const auto summary = encode_summary(shard, job_.model.input, worker.job().needs_moments);
        worker.describe(summary);
        talk_and_check(index);
    }

    /// Serves the workers that the leader has something for. Returns false if there are none.
    bool serve_all(std::unique_lock<std::mutex>& lock) {
        std::deque<Errand> due;
        while (const auto index = leader().next_to_serve()) {
            due.push_back({*index, samples_in_round(*index)});
        }
        if (due.empty()) return false;
        lock.unlock();
        if (split_plan_) {
            for (Errand& errand : due) serve(errand);  // The threads are free to train.
        } else {
            share_time(pool_, std::move(due), [this](Errand& errand) { return serve(errand); });
        }
        lock.lock();
        if (error_) std::rethrow_exception(error_);
        return true;
    }

    [[nodiscard]] std::uint64_t samples_in_round(ConnectionId index) const {
        return std::uint64_t{shards_[index].train.size()} * job_.federation.local_epochs;
    }

    /// Takes a worker some way through its task, if it has one. Returns whether that has ended.
    bool serve(Errand& errand) noexcept {
        try {
            const WorkerProtocol& worker = workers_[errand.worker];
            if (!errand.progress) begin(errand);
            if (worker.state() == WorkerProtocol::State::training) train_slice(errand);
            if (worker.state() == WorkerProtocol::State::training) return false;
            end(errand);
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            error_ = std::current_exception();
        }
        return true;
    }

    void begin(Errand& errand) {
        errand.progress = std::make_unique<Errand::Progress>();
        Bench& bench = errand.progress->bench;
        std::unique_lock lock(mutex_);
        bench = take_bench();
        seats_[errand.worker].bench = &bench;
        send_weights(errand.worker, lock);
        while (split_plan_ && workers_[errand.worker].state() == WorkerProtocol::State::training) {
            take_turn(errand.worker, bench, lock);
        }
    }

    /// After the last slice, it sends the update.
    void train_slice(Errand& errand) {
        const ConnectionId index = errand.worker;
        WorkerProtocol& worker = workers_[index];
        auto& [bench, samples, training, held_out, took] = *errand.progress;
        const auto start = std::chrono::steady_clock::now();
        if (!training) {
            held_out = score(index, bench);
            const Lesson lesson = features_[index].shorten(
                {plan_, worker.parameters(), samples.emplace(samples_of(shards_[index].train))},
                bench.arena.bytes(), &pool_);
            training.emplace(worker.assignment(), lesson.plan, lesson.parameters,
                             bench.arena.bytes(), lesson.samples, &pool_);
        }
        // The threads end within a slice of each other.
        const Trainer::State state = training->advance(static_cast<std::uint32_t>(
            std::clamp<std::uint64_t>(samples_in_round(index) / 32, 64, UINT32_MAX)));
        errand.work_left = samples_in_round(index) - training->samples_done();
        took += std::chrono::steady_clock::now() - start;
        if (state == Trainer::State::running) return;
        worker.report_score(held_out);
        worker.finish_training(state, training->score());
        training.reset();
        std::unique_lock lock(mutex_);
        run_.ledger().add_seconds(worker.name(), std::exchange(took, {}).count());
        send_weights(index, lock);
    }

    void end(Errand& errand) {
        WorkerProtocol& worker = workers_[errand.worker];
        const bool scores = worker.state() == WorkerProtocol::State::scoring;
        if (scores) {
            worker.report_score(score(errand.worker, errand.progress->bench));
            worker.finish();
        }
        const std::scoped_lock lock(mutex_);
        if (scores) talk(errand.worker);
        benches_.push_back(std::move(errand.progress->bench));
    }

    /// Split learning, in which no other worker has anything to do meanwhile.
    void take_turn(ConnectionId index, const Bench& bench, std::unique_lock<std::mutex>& lock) {
        WorkerProtocol& worker = workers_[index];
        const auto start = std::chrono::steady_clock::now();
        const DatasetSource samples = samples_of(shards_[index].train);
        SplitWorker& turn = memory_.split;
        turn.begin(*split_plan_, {worker.job(), worker.task()}, worker.parameters(),
                   bench.arena.bytes(), samples, &pool_);
        // The leader may end the turn first.
        for (const std::uint64_t task = worker.task().id; worker.task().id == task; talk(index)) {
            lock.unlock();
            const Trainer::State state = turn.advance();
            lock.lock();
            if (state == Trainer::State::running) continue;
            const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
            run_.ledger().add_seconds(worker.name(), took.count());
            worker.finish_training(state, turn.score());
            return talk(index);
        }
    }

    [[nodiscard]] DatasetSource samples_of(const Dataset& rows) const {
        return {rows, run_.schema(), job_.model.architecture(), plan_.outputs};
    }

    /// It has no examples, and so is not sent, if the worker holds out no rows.
    message::Score score(ConnectionId index, const Bench& bench) {
        if (shards_[index].test.empty() || split_plan_) return {};
        return message_of(score_held_out(plan_, workers_[index].parameters(), bench.arena.bytes(),
                                         samples_of(shards_[index].test), run_.schema(), &pool_));
    }

    Bench take_bench() {
        if (benches_.empty()) {
            Bench bench{Buffer(plan_.parameters * sizeof(float)),
                        Arena(split_plan_ ? split_plan_->memory_bytes : plan_.arena_bytes)};
            std::ranges::copy(frozen_, bench.parameters.bytes().begin());
            return bench;
        }
        Bench bench = std::move(benches_.back());
        benches_.pop_back();
        return bench;
    }

    const Job& job_;
    const std::vector<Split>& shards_;
    Air* air_;
    ThreadPool pool_;
    LivePageThread live_page_;
    LeaderRun run_;
    Plan plan_;
    std::optional<SplitPlan> split_plan_;
    SharedMemory memory_;
    std::deque<Seat> seats_;
    std::deque<WorkerProtocol> workers_;
    std::deque<FeatureStore> features_;
    std::vector<std::byte> frozen_;  // As the workers received them, for each new bench.

    std::mutex mutex_;  // Over the leader and all that follows.
    std::vector<Bench> benches_;
    Traffic traffic_;
    std::exception_ptr error_;
};

TrainResult simulate_shares(const Job& job, const std::vector<Split>& shares, const Split& data,
                            const FederationOptions& options) {
    std::optional<Air> air;
    if (job.channel.snr_db) air.emplace(job);
    return Simulation(job, shares, data, options, air ? &*air : nullptr).run();
}

}  // namespace

TrainResult simulate_over(Air& air, const Job& job, const std::vector<Split>& shares,
                          const Dataset& validation, const FederationOptions& options) {
    return Simulation(job, shares, {.validation = validation}, options, &air).run();
}

TrainResult simulate_loaded(const Job& job, const Split& data, const FederationOptions& options) {
    validate(job);
    const Split rows = with_words(data, read_rules(job).text);
    return simulate_shares(job, share_among_workers(job, rows), rows, options);
}

TrainResult simulate(const Job& job, const FederationOptions& options) {
    return simulate_loaded(job, load_data(job), options);
}

TrainResult simulate(const Job& job, const Dataset& data, const FederationOptions& options) {
    return simulate_loaded(job, load_data(job, data), options);
}

TrainResult simulate(const Job& job, const std::vector<Dataset>& shards, const Dataset& test,
                     const FederationOptions& options) {
    Job sized = job;
    sized.federation.workers = static_cast<std::uint32_t>(shards.size());
    validate(sized);
    std::vector<Split> shares;
    shares.reserve(shards.size());
    const std::optional<TextRules> text = read_rules(job).text;
    for (const Dataset& shard : shards) {
        shares.push_back(split_random(shard.with_words(text), job.federation.held_out, job.seed));
    }
    return simulate_shares(sized, shares, {.test = test}, options);
}

}  // namespace fedling
