// The commands simulate, leader, worker and relay.

#include <optional>

#include <fmt/core.h>

#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/relay.hpp>
#include <fedling/runtime/worker.hpp>
#include <fedling/support/text.hpp>
#include <fedling/transports/ble.hpp>
#include <fedling/transports/mqtt.hpp>
#include <fedling/transports/serial.hpp>
#include <fedling/transports/tcp.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {
namespace {

TransportRegistry all_transports() {
    TransportRegistry transports;
    register_tcp(transports);
    register_serial(transports);
    register_ble(transports);
#ifdef FEDLING_HAS_MQTT
    register_mqtt(transports);
#endif
    return transports;
}

std::optional<Key> load_key(const std::string& file) {
    return file.empty() ? std::nullopt : std::optional(Key::load(file));
}

/// A line for each worker, unless they are too many to read.
void print_scores(const HeldOutScores& scores) {
    constexpr std::size_t most_listed = 20;
    if (scores.workers.size() > most_listed) return print_result(describe(scores));
    for (const WorkerScore& one : scores.workers) {
        print_result(fmt::format("{}: {} on {}", one.worker, describe(one.score, "held-out"),
                                 counted(one.score.examples, "row")));
    }
}

std::string status_of(const RoundReport& report) {
    std::string status = fmt::format("loss {:.4f}", report.train_loss);
    if (report.validation) status += ", " + describe(*report.validation, "validation");
    if (report.test) status += ", " + describe(*report.test);
    status += fmt::format(" ({} of {})", report.updates, counted(report.chosen, "worker"));
    if (report.held_out) status += "; before it, " + describe(*report.held_out);
    return status;
}

std::string status_of(const WorkerReport& report) {
    std::string status = fmt::format("loss {:.4f}", report.train_loss);
    if (report.held_out) status += "; before it, " + describe(*report.held_out, "held-out");
    return status;
}

/// Shows a federation's rounds and messages, and then its result.
class RoundDisplay {
public:
    /// For a worker or a relay, whose leader says how many rounds there are.
    RoundDisplay() = default;
    explicit RoundDisplay(const Job& job) { progress_.emplace("round", job.federation.rounds); }

    [[nodiscard]] Log log() {
        return [this](const std::string& line) {
            progress_ ? progress_->message(line) : print_message(line);
        };
    }

    [[nodiscard]] auto on_round() {
        return [this](const auto& report) {
            if (!progress_) progress_.emplace("round", report.rounds);
            progress_->finish_step(report.round, status_of(report));
        };
    }

    void finish(std::string_view line) {
        progress_.reset();
        print_result(line);
    }

    void finish(const TrainResult& result, const std::string& out) {
        finish(fmt::format("trained {} in {}", describe_trained(result.model),
                           counted(result.steps, "round")));
        if (result.best_epoch) {
            print_result(fmt::format("kept the model of round {}", *result.best_epoch));
        }
        if (result.held_out) print_scores(*result.held_out);
        print_outcome(result, out);
    }

private:
    std::optional<Progress> progress_;
};

}  // namespace

void run(const SimulateCommand& command) {
    const Job job = load_job(command.job.file, command.job.overrides);
    RoundDisplay display(job);
    const TrainResult result = simulate(job, {.out = command.run.out,
                                              .overwrite = command.run.overwrite,
                                              .threads = command.run.threads,
                                              .on_round = display.on_round(),
                                              .log = display.log(),
                                              .web_port = command.web_port});
    display.finish(result, command.run.out);
}

void run(const LeaderCommand& command) {
    const Job job = load_job(command.job.file, command.job.overrides);
    RoundDisplay display(job);
    LeaderOptions options{.listen = command.link.listen,
                          .connect = command.link.connect,
                          .key = load_key(command.link.key),
                          .out = command.run.out,
                          .overwrite = command.run.overwrite,
                          .threads = command.run.threads,
                          .stop_on_signal = true,
                          .on_round = display.on_round(),
                          .log = display.log(),
                          .web_port = command.web_port};
    if (!command.data.file.empty()) {
        options.data = read_dataset({command.data.file, command.data.labels}, read_rules(job));
    }
    const TransportRegistry transports = all_transports();
    const TrainResult result = Leader(job, transports, options).run();
    display.finish(result, command.run.out);
}

void run(const WorkerCommand& command) {
    // A run may take days, so what would keep its model from being saved is reported first.
    if (!command.out.empty()) {
        check_output_file(command.out, command.overwrite,
                          {command.data.file, command.data.labels, command.held_out.file,
                           command.held_out.labels, command.link.key});
    }
    RoundDisplay display;
    WorkerOptions options{.connect = command.link.connect,
                          .listen = command.link.listen,
                          .name = command.name,
                          .key = load_key(command.link.key),
                          .overrides = command.overrides,
                          .threads = command.threads,
                          .memory_bytes = command.memory_bytes,
                          .stop_on_signal = true,
                          .on_round = display.on_round(),
                          .log = display.log()};
    if (!command.shard.empty()) options.shard = parse_shard(command.shard);
    if (!command.held_out.file.empty()) {
        options.held_out = DataFile{command.held_out.file, command.held_out.labels};
    }
    const TransportRegistry transports = all_transports();
    Worker worker(DataFile{command.data.file, command.data.labels}, transports, options);
    const Model model = worker.run();
    display.finish("the run is over, and this worker has received the final model");
    if (const auto score = worker.final_score()) {
        print_result(describe(*score, "held-out") + " on " + counted(score->examples, "row"));
    }
    if (command.out.empty()) return;
    model.save(command.out);
    print_result("saved " + command.out);
}

void run(const RelayCommand& command) {
    RoundDisplay display;
    const auto side = [](const LinkArguments& link) {
        return RelayOptions::Side{link.listen, link.connect, load_key(link.key)};
    };
    const TransportRegistry transports = all_transports();
    Relay relay(transports, {.above = side(command.above),
                             .below = side(command.below),
                             .workers = command.workers,
                             .name = command.name,
                             .stop_on_signal = true,
                             .on_round = display.on_round(),
                             .log = display.log()});
    const auto scores = relay.run();
    display.finish("the run is over, and this relay has passed on the final model");
    if (scores) print_scores(*scores);
}

}  // namespace fedling::cli
