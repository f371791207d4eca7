#include <fedling/runtime/leader.hpp>

#include <utility>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "runtime/background.hpp"
#include "runtime/exchange.hpp"
#include "runtime/leader_run.hpp"
#include "runtime/leader_streams.hpp"
#include "runtime/live_page.hpp"
#include "runtime/shutdown.hpp"
#include "runtime/worker_driver.hpp"

namespace fedling {
namespace {

Split data_of(const Job& job, const LeaderOptions& options) {
    Job rest = job;
    if (options.test && !job.data.validation.is_slice()) rest.data.test = {};
    Split data = load_scoring_sets(rest);
    if (options.test) data.test = *options.test;
    if (options.data) data.train = *options.data;
    return data;
}

}  // namespace

class Leader::State {
public:
    State(const Job& job, const TransportRegistry& transports, const LeaderOptions& options);

    [[nodiscard]] std::vector<std::string> listening() const { return network_.listening(); }
    TrainResult run();
    void stop() {
        loop_.post([this] { interrupt(); });
    }

private:
    using Phase = LeaderProtocol::Phase;

    LeaderProtocol& protocol() { return run_.protocol(); }
    void tick();
    void interrupt();
    void react();
    void serve_streams();
    void serve_own_worker();
    bool follow_phase();
    void record_round();

    EventLoop loop_;
    ThreadPool pool_;
    LeaderStreams streams_{
        [this] { react(); },
        [this](const auto&... reading) { run_.ledger().add_traffic(reading...); }};
    bool running_ = true;
    bool stop_wanted_ = false;
    // These two come before the run, so that a bad URL, key or port cannot cost an earlier run's
    // files.
    std::unique_ptr<LivePage> live_page_;
    Network network_;
    LeaderRun run_;
    std::optional<WorkerDriver> own_worker_;
    std::optional<ConnectionId> own_connection_;
    Timer timer_;
    Background recorder_;
};

Leader::State::State(const Job& job, const TransportRegistry& transports,
                     const LeaderOptions& options)
    : pool_(options.threads),
      live_page_(LivePage::serve(loop_, options.web_port, options.log,
                                 [this] {
                                     streams_.read_meters();
                                     return run_.live_page();
                                 })),
      network_(loop_, transports,
               {Role::leader, options.listen, options.connect, options.key, options.log},
               streams_.acceptor()),
      run_(job, {.options = {.out = options.out,
                             .overwrite = options.overwrite,
                             .strategy = options.strategy,
                             .on_round = options.on_round,
                             .log = options.log,
                             .web_port = options.web_port},
                 .data = data_of(job, options),
                 .upload_memory_bytes = options.upload_memory_bytes,
                 .executor = &pool_,
                 .address_of =
                     [this](ConnectionId connection) { return streams_.address_of(connection); }}),
      timer_(loop_, [this] { tick(); }),
      recorder_(loop_) {
    streams_.attach(protocol());
    if (options.stop_on_signal) loop_.on_interrupt([this] { interrupt(); });
    if (options.data) {
        const auto load = [data = *options.data](const std::string& recipe) {
            return select_worker_data(recipe, data);
        };
        own_worker_.emplace(
            loop_, WorkerDriver::Setup{
                       .name = "leader", .load = load, .executor = &pool_, .changed = [this] {
                           serve_own_worker();
                           react();
                       }});
    }
    for (const std::string& url : network_.listening()) run_.log("listening on " + url);
    if (protocol().phase() == Phase::gathering) {
        run_.log("waiting for " + counted(job.federation.workers, "worker"));
    }
}

TrainResult Leader::State::run() {
    std::exception_ptr error;
    Parting reason = Parting::stopped;  // A full disk, say, can be mended and the run resumed.
    try {
        timer_.set(protocol().deadline());
        loop_.run();
    } catch (const InputError&) {
        error = std::current_exception();
        reason = Parting::run_failed;
    } catch (...) {
        error = std::current_exception();
    }
    running_ = false;
    recorder_.cancel();
    protocol().stop(reason);
    serve_streams();
    flush_and_close(loop_, network_);
    streams_.read_meters();
    return run_.conclude(live_page_.get(), [&] {
        if (error) std::rethrow_exception(error);
        return run_.finish(network_.traffic());
    });
}

void Leader::State::tick() {
    protocol().excuse_absences(network_.longest_wait());
    protocol().advance(EventLoop::now());
    timer_.set(protocol().deadline());
    react();
}

void Leader::State::interrupt() {
    stop_wanted_ = true;
    react();
}

/// Follows every call that may have changed the protocol.
void Leader::State::react() {
    do {
        serve_streams();
    } while (running_ && follow_phase());
}

void Leader::State::serve_streams() {
    while (const auto connection = protocol().next_to_serve()) {
        connection == own_connection_ ? serve_own_worker() : streams_.serve(*connection);
    }
}

void Leader::State::serve_own_worker() {
    WorkerProtocol& worker = own_worker_->protocol();
    if (!own_connection_ && !worker.ended()) {
        own_connection_ = protocol().connect({});
        if (own_connection_) worker.connect();
    }
    if (!own_connection_) return;
    exchange(protocol(), *own_connection_, worker);
    run_.ledger().add_traffic(worker.name(), "this process", {});
    if (worker.wants_close() || protocol().wants_close(*own_connection_)) {
        worker.disconnect();
        protocol().disconnect(*std::exchange(own_connection_, std::nullopt));
    }
}

/// Returns whether it moved the protocol on.
bool Leader::State::follow_phase() {
    run_.check();
    if (protocol().ended()) {
        running_ = false;
        loop_.stop();
        return false;
    }
    if (own_worker_ && own_worker_->protocol().state() == WorkerProtocol::State::failed) {
        static_cast<void>(own_worker_->outcome());  // Throws the reason.
    }
    if (recorder_.busy()) return false;
    const bool between_rounds = protocol().phase() == Phase::between_rounds;
    if (between_rounds && run_.round_is_new()) {
        record_round();
    } else if (stop_wanted_) {
        protocol().stop(Parting::stopped);
    } else if (between_rounds) {
        protocol().next_round();
    } else if (protocol().phase() == Phase::pooling) {
        run_.settle_schema();
    } else {
        return false;
    }
    return true;
}

void Leader::State::record_round() {
    streams_.read_meters();
    const auto snapshot = std::make_shared<LeaderRun::Snapshot>(run_.snapshot(network_.traffic()));
    recorder_.start([this, snapshot](const std::stop_token&) { run_.record(*snapshot); },
                    [this, snapshot](const std::exception_ptr& error) {
                        if (error) std::rethrow_exception(error);
                        run_.announce(snapshot->report);
                        react();
                    });
}

Leader::Leader(const Job& job, const TransportRegistry& transports, const LeaderOptions& options) {
    validate(job);
    const bool alone = options.data && job.federation.workers == 1;
    if (options.listen.empty() && options.connect.empty() && !alone) {
        throw InputError({.cause = "the leader has no way to reach its workers",
                          .fix = "give it a URL, such as --listen tcp://127.0.0.1:7070"});
    }
    state_ = std::make_unique<State>(job, transports, options);
}

Leader::~Leader() = default;

std::vector<std::string> Leader::listening() const {
    return state_->listening();
}

TrainResult Leader::run() {
    return state_->run();
}

void Leader::stop() {
    state_->stop();
}

}  // namespace fedling
