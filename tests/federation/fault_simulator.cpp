#include "federation/fault_simulator.hpp"

#include <algorithm>
#include <deque>
#include <memory>

#include <fedling/federation/protocol_link.hpp>

#include "codec/whole_delta.hpp"
#include "federation/bench.hpp"
#include "link/lossy_path.hpp"
#include "link/test_end.hpp"

namespace fedling::rig {
namespace {

using Phase = LeaderProtocol::Phase;
using test::LossyPath;
using test::SeededEntropy;

/// Passes everything on to a real strategy, and checks each update against training done apart.
class Auditor final : public Strategy {
public:
    explicit Auditor(const Scenario& scenario)
        : scenario_(scenario),
          sums_(scenario.initial_model().size()),
          fedavg_(Weighting::examples, sums_) {
        if (scenario.federation.strategy == StrategyType::replace) real_ = &replace_;
    }

    [[nodiscard]] Order order() const noexcept override { return real_->order(); }
    std::size_t choose(const RoundPlan& plan, std::span<Candidate> candidates) noexcept override {
        round_ = plan.round;
        if (candidates.size() < scenario_.federation.workers) complete = false;
        return real_->choose(plan, candidates);
    }
    void begin_round(std::span<const Candidate> chosen,
                     std::span<const float> model) noexcept override {
        awaited_ = chosen.size();
        real_->begin_round(chosen, model);
    }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override {
        const std::vector<float> expected = train_alone(scenario_, update.name, round_, model);
        if (!is_sent_as(expected, model, update.weights)) wrong = true;
        --awaited_;
        real_->fold(update, model);
    }
    void finish_round(std::span<float> model) noexcept override {
        if (awaited_ != 0) complete = false;
        real_->finish_round(model);
    }

    bool wrong = false;
    bool complete = true;

private:
    [[nodiscard]] bool is_sent_as(std::span<const float> trained, std::span<const float> model,
                                  std::span<const float> received) const {
        const CodecSettings codec = scenario_.federation.codec_settings();
        // Later ones depend on a residual. The comparison with a calm run covers those.
        if (codec.type == CodecType::compact && round_ > 1) return true;
        std::vector<float> decoded(model.begin(), model.end());
        if (sends_deltas(codec.type)) {
            const Architecture architecture = scenario_.architecture();
            test::add_delta(codec.type, architecture, decoded,
                            test::whole_delta(codec, {architecture, model, trained}));
        } else if (codec.type == CodecType::float16) {
            ByteVector bytes(trained.size_bytes());
            FEDLING_ASSERT(WeightDecoder(codec.type, decoded).write(encode_halves(trained, bytes)));
        }
        return std::equal(received.begin(), received.end(), trained.begin()) ||
               std::equal(received.begin(), received.end(), decoded.begin());
    }

    const Scenario& scenario_;
    std::vector<std::int64_t> sums_;
    FedAvg fedavg_;
    Replace replace_;
    Strategy* real_ = &fedavg_;
    std::uint32_t round_ = 0;
    std::size_t awaited_ = 0;
};

/// One end of a link, as firmware drives it.
template <typename Link>
class End {
public:
    End(auto& protocol, const LinkSettings& settings, Instant now)
        : memory_(link_memory_bytes(settings, settings.key != nullptr)),
          output_(link_output_bytes(settings)),
          link_(protocol) {
        link_.start(settings, memory_, now);
    }

    /// Returns whether a stream has opened.
    bool turn(LossyPath& incoming, LossyPath& outgoing, Instant now) {
        const bool was_open = is_open();
        while (const auto packet = incoming.receive(now)) link_.take(*packet, now);
        link_.advance(now);
        while (const std::size_t size = link_.give(output_, now)) {
            outgoing.send(std::span(output_).first(size), now);
        }
        return is_open() && !was_open;
    }

    [[nodiscard]] Instant deadline() const { return link_.deadline(); }
    [[nodiscard]] bool is_open() const { return link_.is_open(); }

private:
    ByteVector memory_;
    ByteVector output_;
    Link link_;
};

using LeaderEnd = End<LeaderLink>;

struct WorkerEnd {
    WorkerEnd(const std::string& name, const LinkSettings& settings, Instant now)
        : worker(name), end(worker.protocol, settings, now) {}

    Worker worker;
    End<WorkerLink> end;
};

struct Node {
    std::string name;
    Secret secret{};
    LinkKey key;
    LinkSettings at_worker;
    LinkSettings at_leader;
    LossyPath up;
    LossyPath down;
    Milliseconds slice_time = 0;
    bool has_codec_memory = true;
    Instant next_slice = 0;
    Instant worker_starts = 0;
    std::unique_ptr<WorkerEnd> worker_end;
    std::unique_ptr<LeaderEnd> leader_end;
};

class World {
public:
    explicit World(std::uint64_t seed)
        : random_(seed), entropy_(random_.next()), scenario_(draw_scenario()), auditor_(scenario_) {
        static_cast<void>(entropy_.fill(fleet_secret_));
        const bool keyed = random_.below(3) == 0;
        for (std::uint32_t index = 0; index < scenario_.federation.workers; ++index)
            add_node(keyed);
        faults_left_ = random_.below(12);
        fault_spacing_ = 200 + random_.below(8000);
        next_fault_ = random_.below(fault_spacing_);
    }

    FaultReport run() {
        constexpr Instant time_limit = 4 * 3'600'000;
        for (std::uint32_t turns = 0; !all_ended(); ++turns) {
            if (now_ > time_limit || turns > 5'000'000) return fail("it hangs");
            if (now_ >= next_fault_) strike();
            turn();
            now_ = std::max(now_ + 1, deadline());
        }
        return judge();
    }

private:
    Scenario draw_scenario() {
        return {.layers = {dense(2 + random_.below(40), Activation::relu),
                           dense(3, Activation::softmax)},
                .federation = {.workers = 1 + random_.below(4),
                               .rounds = 2 + random_.below(3),
                               .local_epochs = 1 + random_.below(2),
                               .fraction = random_.below(4) == 0 ? 0.5F : 1.0F,
                               .strategy = random_.below(4) == 0 ? StrategyType::replace
                                                                 : StrategyType::fedavg,
                               .codec = static_cast<CodecType>(random_.below(4)),
                               .abandon_after = random_.below(4) == 0 ? 20'000 : 600'000},
                .seed = random_.next(),
                .send_at_once = random_.below(2) == 0};
    }

    void add_node(bool keyed) {
        const bool serial = random_.below(3) == 0;
        const test::PathFaults faults{.loss = 0.3F * std::min(1.0F, 1.25F * random_.uniform()),
                                      .corruption = 0.05F * random_.uniform(),
                                      .duplication = 0.1F * random_.uniform(),
                                      .reordering = serial ? 0 : 0.3F * random_.uniform(),
                                      .latency = 1 + random_.below(30)};
        Node& node = nodes_.emplace_back(Node{.name = "worker-" + std::to_string(nodes_.size()),
                                              .up = {faults, random_.next()},
                                              .down = {faults, random_.next()},
                                              .slice_time = 1 + random_.below(300),
                                              .has_codec_memory = random_.below(5) != 0});
        derive_worker_secret(fleet_key_, node.name, node.secret);
        node.key = LinkKey::of_worker(node.secret, node.name);
        const std::size_t packet_bytes = random_.below(3) == 0 ? 20 : 20 + random_.below(225);
        node.at_worker = {
            .role = Role::worker,
            .medium = serial ? Medium::serial_line() : Medium::lossy_packets(packet_bytes),
            .key = keyed ? &node.key : nullptr,
            .entropy = &entropy_,
            .window_packets = 2 + random_.below(15),
            .record_bytes = 128 + random_.below(900)};
        node.at_leader = node.at_worker;
        node.at_leader.role = Role::leader;
        node.at_leader.key = keyed ? &fleet_key_ : nullptr;
    }

    /// Most outages are shorter than the leader's patience, and a few are longer.
    Milliseconds draw_outage() { return random_.below(random_.below(16) == 0 ? 100'000 : 10'000); }

    void strike() {
        next_fault_ = faults_left_ == 0 ? never : now_ + random_.below(fault_spacing_);
        if (faults_left_ == 0 || leader_done_) return;
        --faults_left_;
        Node& node = nodes_[random_.below(scenario_.federation.workers)];
        const Instant end = now_ + draw_outage();
        const std::uint32_t kind = random_.below(5);
        const bool says_goodbye = random_.below(3) == 0;
        if (kind == 0 && says_goodbye && leader_) {
            leader_->protocol.stop(Parting::stopped);
        } else if (kind == 0) {
            kill_leader(end);
        } else if (kind == 1 && node.worker_end && !node.worker_end->worker.protocol.ended()) {
            node.worker_end->worker.protocol.leave({.reason = Parting::stopped});
            if (!says_goodbye) node.worker_end.reset();
            node.worker_starts = end;
            lost_residual_ = scenario_.federation.codec == CodecType::compact;
            ++report_.restarts;
        } else {
            if (kind != 2) node.up.cut_until(end);
            if (kind != 3) node.down.cut_until(end);
        }
    }

    void kill_leader(Instant restart) {
        if (!leader_) return;
        for (Node& node : nodes_) node.leader_end.reset();
        saved_ = leader_->saved;
        leader_.reset();
        leader_starts_ = restart;
        report_.restarts += restart == never ? 0 : 1;
    }

    void turn_leader() {
        if (!leader_ && now_ >= leader_starts_) {
            leader_ = std::make_unique<Leader>(scenario_, &auditor_, saved_);
            for (Node& node : nodes_) {
                node.leader_end =
                    std::make_unique<LeaderEnd>(leader_->protocol, node.at_leader, now_);
            }
        }
        if (!leader_) return;
        LeaderProtocol& protocol = leader_->protocol;
        protocol.advance(now_);
        do {
            while (protocol.next_to_serve()) {
            }
            for (Node& node : nodes_) node.leader_end->turn(node.up, node.down, now_);
            leader_->follow();
        } while (protocol.next_to_serve());
        if (!protocol.ended()) return;

        leader_done_ = protocol.phase() == Phase::finished;
        if (protocol.phase() == Phase::abandoned) report_.abandoned = true;
        if (protocol.phase() == Phase::all_rejected || protocol.phase() == Phase::unusable_model) {
            fail("the run failed");
        }
        const auto is_open = [](const Node& node) { return node.leader_end->is_open(); };
        if (std::none_of(nodes_.begin(), nodes_.end(), is_open))
            kill_leader(leader_done_ ? never : now_);
    }

    void turn_worker(Node& node) {
        // Like a leader that gives up, a worker that does is started again.
        if (node.worker_end && !leader_done_ &&
            node.worker_end->worker.protocol.parting().reason == Parting::leader_gone) {
            node.worker_end.reset();
            lost_residual_ = scenario_.federation.codec == CodecType::compact;
        }
        // One that was stopped goes once it has said so.
        if (node.worker_end && node.worker_end->worker.protocol.ended() &&
            node.worker_end->worker.protocol.parting().reason == Parting::stopped &&
            (now_ >= node.worker_starts || !node.worker_end->end.is_open())) {
            node.worker_end.reset();
        }
        if (!node.worker_end && now_ >= node.worker_starts) {
            node.worker_end = std::make_unique<WorkerEnd>(node.name, node.at_worker, now_);
            node.worker_end->worker.has_codec_memory = node.has_codec_memory;
        }
        if (!node.worker_end) return;
        Worker& worker = node.worker_end->worker;
        worker.protocol.advance(now_);
        if (now_ >= node.next_slice) {
            worker.work(4);
            node.next_slice = now_ + node.slice_time;
        }
        if (node.worker_end->end.turn(node.down, node.up, now_)) ++report_.streams;
    }

    void turn() {
        turn_leader();
        for (Node& node : nodes_) {
            turn_worker(node);
            // What is sent to an end that is not running is lost.
            while (node.up.receive(now_) || node.down.receive(now_)) {
            }
        }
    }

    [[nodiscard]] Instant deadline() const {
        Instant next =
            std::min(next_fault_, leader_ ? leader_->protocol.deadline() : leader_starts_);
        for (const Node& node : nodes_) {
            next =
                std::min({next, node.up.next_arrival(), node.down.next_arrival(),
                          node.leader_end ? node.leader_end->deadline() : never,
                          node.worker_end ? node.worker_end->end.deadline() : node.worker_starts});
            if (!node.worker_end) continue;
            const WorkerProtocol& worker = node.worker_end->worker.protocol;
            next = std::min(next, worker.deadline());
            if (worker.state() == WorkerProtocol::State::training)
                next = std::min(next, node.next_slice);
        }
        return next;
    }

    /// A worker that starts when the run is over waits for a leader, as it should.
    [[nodiscard]] bool all_ended() const {
        const auto is_over = [](const Node& node) {
            return !node.worker_end || node.worker_end->worker.protocol.ended() ||
                   node.worker_end->worker.protocol.job().layers == 0;
        };
        return !report_.failure.empty() ||
               (leader_done_ && !leader_ && std::all_of(nodes_.begin(), nodes_.end(), is_over));
    }

    FaultReport fail(const std::string& why) {
        report_.failure = why + " at " + std::to_string(now_) + " ms";
        return report_;
    }

    FaultReport judge() {
        if (!report_.failure.empty()) return report_;
        if (auditor_.wrong) return fail("a wrong update was folded in");
        for (const Node& node : nodes_) {
            if (!node.worker_end) continue;
            const WorkerProtocol& worker = node.worker_end->worker.protocol;
            const Parting reason = worker.parting().reason;
            if (worker.state() == WorkerProtocol::State::finished &&
                !std::equal(saved_.model.begin(), saved_.model.end(),
                            worker.parameters().begin())) {
                return fail(node.name + " has a wrong final model");
            }
            if (worker.ended() && reason != Parting::finished && reason != Parting::leader_gone &&
                reason != Parting::stopped) {
                return fail(node.name + " failed with reason " +
                            std::to_string(static_cast<int>(reason)));
            }
        }
        report_.complete = auditor_.complete;
        if (!report_.complete || lost_residual_) return report_;
        Bench calm(scenario_);
        for (const Node& node : nodes_) {
            calm.add(node.name).worker->has_codec_memory = node.has_codec_memory;
        }
        if (!calm.finish() || calm.leader->model != saved_.model) return fail("the model differs");
        return report_;
    }

    Random random_;
    SeededEntropy entropy_;
    Scenario scenario_;
    Auditor auditor_;
    Secret fleet_secret_{};
    LinkKey fleet_key_ = LinkKey::of_fleet(fleet_secret_);
    std::unique_ptr<Leader> leader_;
    std::deque<Node> nodes_;
    Saved saved_;
    Instant now_ = 0;
    Instant leader_starts_ = 0;
    bool leader_done_ = false;
    bool lost_residual_ = false;
    std::uint32_t faults_left_ = 0;
    std::uint32_t fault_spacing_ = 0;
    Instant next_fault_ = 0;
    FaultReport report_;
};

}  // namespace

FaultReport simulate_faults(std::uint64_t seed) {
    return World(seed).run();
}

}  // namespace fedling::rig
