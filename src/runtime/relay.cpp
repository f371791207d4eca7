#include <fedling/runtime/relay.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <fedling/runtime/network.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/support/text.hpp>

#include "runtime/leader_streams.hpp"
#include "runtime/parting_words.hpp"
#include "runtime/relay_run.hpp"
#include "runtime/shutdown.hpp"
#include "runtime/worker_name.hpp"
#include "runtime/worker_stream.hpp"

namespace fedling {
namespace {

void check(const RelayOptions& options) {
    if (options.above.listen.empty() && options.above.connect.empty()) {
        throw InputError({.cause = "the relay has no way to reach its leader",
                          .fix = "give it a URL, such as --connect tcp://127.0.0.1:7070"});
    }
    if (options.below.listen.empty() && options.below.connect.empty()) {
        throw InputError({.cause = "the relay has no way to reach its workers",
                          .fix = "give it a URL, such as --listen tcp://127.0.0.1:7071"});
    }
    if (options.workers == 0 || options.workers > limits::workers) {
        throw InputError(
            {.cause = "the relay cannot wait for " + counted(options.workers, "worker"),
             .fix = fmt::format("use --workers from 1 to {}", limits::workers)});
    }
}

std::string choose_name(const RelayOptions& options) {
    if (std::string name = given_name(options.name, options.above.key); !name.empty()) return name;
    std::uint64_t purpose = 0;
    for (const auto& urls : {options.below.listen, options.below.connect}) {
        for (const std::string& url : urls) purpose = digest(bytes_of(url), purpose);
    }
    return default_name(purpose);
}

}  // namespace

class Relay::State final : WorkerHost {
public:
    State(const TransportRegistry& transports, const RelayOptions& options);

    [[nodiscard]] std::string name() const { return std::string(above_.name()); }
    [[nodiscard]] std::vector<std::string> listening() const { return lower_network_.listening(); }
    std::optional<HeldOutScores> run();
    void stop() {
        loop_.post([this] { interrupt(); });
    }

private:
    [[nodiscard]] MutableBytes provide(Use use, std::size_t bytes) noexcept override;
    void on_deltas(Bytes piece) noexcept override;
    void on_event(WorkerEvent event) noexcept override;
    [[nodiscard]] bool scores_final_model() const noexcept override { return true; }

    [[nodiscard]] Buffer& memory(Use use) { return memory_.at(static_cast<std::size_t>(use)); }
    [[nodiscard]] NetworkOptions network_options(Role role, const RelayOptions::Side& side) const {
        return {role, side.listen, side.connect, side.key, options_.log};
    }
    void take_job();
    void announce(RoundReport report) const;
    void tick();
    void interrupt();
    void react();
    void serve_below();
    void take_leave(Parting reason);
    void log(const std::string& line) const;

    RelayOptions options_;
    EventLoop loop_;
    std::array<Buffer, 5> memory_;
    std::vector<std::byte> deltas_;  // The latest task's, and the model that was held before.
    std::uint64_t held_before_ = 0;
    WorkerProtocol above_;
    std::unique_ptr<RelayRun> run_;
    WorkerStream upper_stream_{above_, [this] { react(); }};
    LeaderStreams lower_streams_{[this] { react(); }};
    Network lower_network_;
    Network upper_network_;
    Timer timer_{loop_, [this] { tick(); }};
    Instant start_ = EventLoop::now();
    bool running_ = true;
    bool interrupted_ = false;
    std::exception_ptr error_;
};

Relay::State::State(const TransportRegistry& transports, const RelayOptions& options)
    : options_(options),
      above_(choose_name(options), 0, *this),
      lower_network_(loop_, transports, network_options(Role::leader, options.below),
                     lower_streams_.acceptor()),
      upper_network_(loop_, transports, network_options(Role::worker, options.above),
                     upper_stream_.acceptor()) {
    if (options.stop_on_signal) loop_.on_interrupt([this] { interrupt(); });
    for (const std::string& url : lower_network_.listening()) log("listening on " + url);
    for (const std::string& url : upper_network_.listening()) {
        log("listening for the leader on " + url);
    }
}

std::optional<HeldOutScores> Relay::State::run() {
    Parting reason = Parting::stopped;
    try {
        timer_.set(above_.deadline());
        loop_.run();
    } catch (const InputError&) {
        error_ = std::current_exception();
        reason = Parting::unusable_data;
    } catch (...) {
        error_ = std::current_exception();
    }
    running_ = false;
    const message::Goodbye ending =
        interrupted_ ? message::Goodbye{.reason = Parting::stopped} : above_.parting();
    const bool cut_short = interrupted_ || above_.state() == WorkerProtocol::State::failed;
    take_leave(reason);
    if (error_) std::rethrow_exception(error_);
    if (cut_short) throw_parting(ending, "relay " + in_quotes(name()));
    return run_->outcome();
}

void Relay::State::take_leave(Parting reason) {
    above_.leave({.reason = reason});
    upper_stream_.serve();
    if (run_) {
        // Unless the run itself is over, the workers wait for this relay to come back.
        const Parting why = above_.parting().reason;
        const bool run_is_over = above_.state() == WorkerProtocol::State::failed &&
                                 (why == Parting::run_failed || why == Parting::finished);
        run_->below().stop(run_is_over ? why : Parting::stopped);
        serve_below();
    }
    flush_and_close(loop_, lower_network_);
    flush_and_close(loop_, upper_network_);
}

MutableBytes Relay::State::provide(Use use, std::size_t bytes) noexcept {
    if (use == Use::parameters) {
        deltas_.clear();
        held_before_ = above_.held();
    }
    try {
        return memory(use).resize(bytes);
    } catch (...) {
        error_ = std::current_exception();
        return {};
    }
}

void Relay::State::on_deltas(Bytes piece) noexcept {
    try {
        deltas_.insert(deltas_.end(), piece.begin(), piece.end());
    } catch (...) {
        error_ = std::current_exception();
    }
}

void Relay::State::on_event(WorkerEvent event) noexcept {
    try {
        switch (event) {
            case WorkerEvent::job_received: return take_job();
            case WorkerEvent::schema_received:
                log("joined the leader as " + in_quotes(name()));
                return run_->adopt_schema(memory(Use::schema).bytes());
            case WorkerEvent::training_due:
            case WorkerEvent::scoring_due: return run_->lead(deltas_, held_before_);
            case WorkerEvent::task_dropped:
                run_->drop_task();
                if (!above_.rejection()) return;
                return log(fmt::format("round {}: the leader did not use this relay's update: {}",
                                       above_.task().round, describe(*above_.rejection())));
            case WorkerEvent::interrupted:
                return log("lost the leader, and waiting for it: " +
                           describe(above_.parting()).cause);
            case WorkerEvent::gradient_received:
            case WorkerEvent::ended: return;
        }
    } catch (...) {
        error_ = std::current_exception();
        above_.leave({.reason = Parting::unsupported_job});
    }
}

void Relay::State::take_job() {
    std::string recipe(text_of(memory(Use::recipe).bytes()));
    if (run_ && run_->still_suits(recipe)) return;
    run_ = std::make_unique<RelayRun>(
        above_, std::move(recipe),
        RelayRun::Setup{
            .workers = options_.workers,
            .strategy = options_.strategy,
            .on_round = [this](RoundReport report) { announce(std::move(report)); },
            .log = [this](const std::string& line) { log(line); },
            .address_of =
                [this](ConnectionId connection) { return lower_streams_.address_of(connection); }});
    lower_streams_.attach(run_->below());
    timer_.set(EventLoop::now());  // The job sets the pace of the heartbeats.
    log("the leader has sent its job; waiting for " + counted(options_.workers, "worker"));
}

void Relay::State::announce(RoundReport report) const {
    report.bytes_up = lower_network_.traffic().received_bytes;
    report.bytes_down = lower_network_.traffic().sent_bytes;
    report.seconds = static_cast<double>(EventLoop::now() - start_) / 1000;
    if (options_.on_round) options_.on_round(report);
}

void Relay::State::tick() {
    if (!running_) return;
    const Instant now = EventLoop::now();
    if (run_) {
        run_->below().excuse_absences(lower_network_.longest_wait());
        run_->advance(now);
    }
    above_.advance(now);
    timer_.set(std::min(above_.deadline(), run_ ? run_->below().deadline() : never));
    upper_stream_.serve();
    react();
}

void Relay::State::interrupt() {
    interrupted_ = running_;
    react();
}

/// Follows every call that may have changed either protocol.
void Relay::State::react() {
    while (running_ && !error_ && run_ && run_->answer()) upper_stream_.serve();
    if (run_) serve_below();
    // A relay that has the final model goes on until its workers have it too.
    const bool is_over = error_ || interrupted_ || (run_ && run_->below().ended()) ||
                         above_.state() == WorkerProtocol::State::failed;
    if (is_over && std::exchange(running_, false)) loop_.stop();
}

void Relay::State::serve_below() {
    while (const auto connection = run_->below().next_to_serve()) lower_streams_.serve(*connection);
}

void Relay::State::log(const std::string& line) const {
    if (!line.empty() && options_.log) options_.log(printable(line));
}

Relay::Relay(const TransportRegistry& transports, const RelayOptions& options) {
    check(options);
    state_ = std::make_unique<State>(transports, options);
}

Relay::~Relay() = default;

std::string Relay::name() const {
    return state_->name();
}

std::vector<std::string> Relay::listening() const {
    return state_->listening();
}

std::optional<HeldOutScores> Relay::run() {
    return state_->run();
}

void Relay::stop() {
    state_->stop();
}

}  // namespace fedling
