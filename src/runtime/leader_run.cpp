#include "runtime/leader_run.hpp"

#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <fedling/job/base.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

#include "runtime/leader_streams.hpp"
#include "runtime/parting_words.hpp"
#include "runtime/resume.hpp"
#include "runtime/term_pool.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

using Phase = LeaderProtocol::Phase;

Record metrics_of(const RoundReport& report) {
    Record line{{"round", report.round},
                {"chosen", report.chosen},
                {"updates", report.updates},
                {"examples", report.examples},
                {"train_loss", report.train_loss}};
    if (report.train_accuracy) line.add("train_accuracy", *report.train_accuracy);
    if (report.validation) line.add(report.validation->record("validation_"));
    if (report.test) line.add(report.test->record());
    if (report.held_out) line.add(report.held_out->record());
    line.add("rejected_updates", report.rejected_updates);
    std::vector<Record> rejected;
    rejected.reserve(report.rejected.size());
    for (const RejectedUpdate& update : report.rejected) {
        rejected.push_back({{"worker", update.worker}, {"reason", name_of(update.reason)}});
    }
    if (!rejected.empty()) line.add("rejected", rejected);
    return line.add({{"bytes_up", report.bytes_up},
                     {"bytes_down", report.bytes_down},
                     {"seconds", report.seconds}});
}

std::optional<double> watched_loss(const RoundReport& report) {
    if (report.validation) return report.validation->loss;
    return report.held_out ? std::optional(report.held_out->all.loss) : std::nullopt;
}

}  // namespace

LeaderRun::LeaderRun(const Job& job, Setup setup)
    : job_(job),
      setup_(std::move(setup)),
      recipe_(data_recipe(job)),
      rules_(schema_rules(job)),
      listed_classes_(rules_.classes, job.source),
      test_columns_(setup_.data.test.table().columns, setup_.data.test.file()),
      parameters_(large_buffer<std::vector<float>>(validate(job).parameters)),
      split_(make_split_leader()),
      job_strategy_(setup_.options.strategy == nullptr && !split_
                        ? std::optional<JobStrategy>(std::in_place, job)
                        : std::nullopt),
      store_(setup_.upload_memory_bytes, setup_.options.out),
      memory_(LeaderProtocol::memory_bytes(config())),
      protocol_(config(), parameters_, strategy(), store_, *this, memory_.bytes()) {
    setup_.data = with_words(setup_.data, read_rules(job).text);
    if (!setup_.data.test.empty()) check_shape(setup_.data.test, job.model.input);
    check_spares_base(job, setup_.options.out);
    starting_parameters(job, parameters_);
    // A slip in its path should not wait for the workers.
    if (rules_.text && !rules_.text->vocabulary.empty())
        std::ignore = read_vocabulary(*rules_.text);
    for (const std::string& note : notes_of(setup_.data)) log(note);
    if (best_.is_on() && watched_key() == nullptr) {
        throw InputError(
            {job.source, "training.early_stopping", "has no validation rows to watch on the leader",
             "give it the file of data.validation, or set federation.held_out to 0.2"});
    }
    const FederationOptions& options = setup_.options;
    if (options.out.empty()) return;
    history_.rename(run_name(options.out));
    if (options.overwrite) {
        // The earlier run stays until the workers' data has been accepted.
        const DirectoryLock check_only(options.out);
        return;
    }
    using Existing = RunDirectory::Existing;
    directory_.emplace(options.out, setup_.simulated ? Existing::refuse : Existing::resume);
    if (auto checkpoint = checkpoint_to_resume(*directory_, job_, strategy().state().size())) {
        resume(std::move(*checkpoint));
    }
}

std::optional<SplitLeader> LeaderRun::make_split_leader() {
    const SplitSettings& split = job_.federation.split;
    if (split.cut == 0) return std::nullopt;
    if (setup_.options.strategy != nullptr) {
        throw InputError({job_.source, "federation.split", "takes turns, and can use no strategy",
                          "leave out one of the two"});
    }
    const SplitPlan plan =
        or_throw(plan_split(Role::leader, job_.model.architecture(), worker_settings(job_), split));
    return std::optional<SplitLeader>(std::in_place, plan, parameters_,
                                      split_memory_.resize(plan.memory_bytes),
                                      rules_.task == Task::regression, setup_.executor);
}

Strategy& LeaderRun::strategy() noexcept {
    if (split_) return *split_;
    return job_strategy_ ? job_strategy_->get() : *setup_.options.strategy;
}

LeaderConfig LeaderRun::config() {
    const std::uint32_t workers = job_.federation.workers;
    const ModelSizes sizes = *measure(job_.model.architecture());
    const std::uint64_t round_bytes =
        std::uint64_t{workers} *
        max_encoded_bytes(sizes.parameters - sizes.frozen_parameters, job_.federation.codec);
    return {.seed = job_.seed,
            .architecture = job_.model.architecture(),
            .training = worker_settings(job_),
            .schedule = job_.training.schedule,
            .federation = job_.federation.settings(),
            .recipe = bytes_of(recipe_),
            .needs_moments = rules_.needs_moments(),
            .expected = {.features =
                             rules_.categories.empty() ? rules_.inputs : RowLayout::any_features,
                         .targets = rules_.task == Task::regression ? rules_.outputs : 0,
                         .columns = test_columns_.list(),
                         .classes = listed_classes_.list()},
            .max_workers = setup_.simulated ? workers : limits::workers,
            .max_connections = setup_.simulated ? workers : most_connections,
            .send_at_once = setup_.simulated || round_bytes <= setup_.upload_memory_bytes,
            .random_start = !job_.base || job_.base->parameters.size() <= sizes.frozen_parameters,
            .split = split_ ? &*split_ : nullptr};
}

void LeaderRun::resume(Checkpoint checkpoint) {
    std::copy(checkpoint.parameters.begin(), checkpoint.parameters.end(), parameters_.begin());
    std::copy(checkpoint.strategy_state.begin(), checkpoint.strategy_state.end(),
              strategy().state().begin());
    for (const Checkpoint::Member& member : checkpoint.roster) {
        protocol_.restore(member.name, member.rows, member.lapsed, member.counted_in);
        ledger_.restore(member.name, member.totals);
    }
    if (!protocol_.restore_codec(checkpoint.codec_state)) {
        throw InputError({.file = directory_->checkpoint_path().string(),
                          .cause = "does not hold the state of the job's codec",
                          .fix = "restore it from a backup, or start afresh with --overwrite"});
    }
    schema_bytes_ = std::move(checkpoint.schema);
    earlier_ = checkpoint.totals;
    recorded_ = checkpoint.rounds_done;
    adopt_schema(checkpoint.rounds_done);
    directory_->rewind(checkpoint.rounds_done);
    log(fmt::format("resuming after round {} of {}", checkpoint.rounds_done,
                    job_.federation.rounds));
    if (best_.is_on() || setup_.options.web_port) history_ = RunHistory::load(directory_->path());
    if (best_.is_on()) {
        best_.resume(history_.curve(watched_key()).values, std::move(checkpoint.best), parameters_);
        end_if_due();
    }
    if (checkpoint.rounds_done == last_round_) {
        log("waiting up to " + in_seconds(job_.federation.settings().worker_timeout) +
            " for any worker that lacks the final model");
    }
}

void LeaderRun::settle_schema() {
    const Buffer memory(protocol_.pool_bytes());
    TermPool terms(rules_.text);
    const auto pooled = protocol_.pool(memory.bytes(), &terms);
    check();
    if (protocol_.phase() != Phase::pooling) return;
    if (!pooled) {
        Diagnosis why = describe(pooled.fault());
        why.file = job_.source;
        throw InputError(why);
    }
    const DataSummary summary = decode_summary(terms.complete(*pooled));
    schema_bytes_ = encode_schema(make_schema(summary, rules_), pooled->layout);
    adopt_schema(0);
}

void LeaderRun::adopt_schema(std::uint32_t rounds_done) {
    schema_ = decode_schema(*parse_schema(schema_bytes_));
    // Both throw now what they would otherwise throw only after a round of training.
    const Model model(job_, schema_, parameters_);
    for (const Dataset& rows : {setup_.data.test, setup_.data.validation}) {
        if (rows.empty()) continue;
        const DatasetSource samples(rows, schema_, job_.model.architecture(), rules_.outputs);
    }
    if (!directory_ && !setup_.options.out.empty()) {
        directory_.emplace(setup_.options.out, RunDirectory::Existing::overwrite);
    }
    protocol_.begin(schema_bytes_, rounds_done);
    start_ = std::chrono::steady_clock::now();
}

std::vector<Checkpoint::Member> LeaderRun::members() const {
    std::vector<Checkpoint::Member> members;
    for (const WorkerId worker : protocol_.roster().by_name()) {
        const Member& member = protocol_.roster()[worker];
        if (member.status == Member::Status::applying) continue;
        members.push_back({std::string(member.name.text()), member.rows,
                           member.status == Member::Status::lapsed, member.counted_in,
                           ledger_.totals(worker)});
    }
    return members;
}

std::optional<Evaluation> LeaderRun::score(const Dataset& rows) const {
    if (rows.empty()) return std::nullopt;
    return Model(job_, schema_, parameters_).evaluate(rows, setup_.executor);
}

/// The metric that early stopping watches, or null. Without `federation.held_out`, what the workers
/// hold out may be their test rows.
const char* LeaderRun::watched_key() const {
    if (!setup_.data.validation.empty()) return "validation_loss";
    return job_.federation.held_out > 0 ? "held_out_loss" : nullptr;
}

/// The best model goes back before the farewell, so that the workers end with it too.
void LeaderRun::end_if_due() {
    if (best_.should_stop() && protocol_.rounds_done() < last_round_) {
        last_round_ = protocol_.rounds_done();
        protocol_.finish_early();
        log(fmt::format("stopping early: {} has had no new best for {}", watched_key(),
                        counted(job_.training.early_stopping.patience, "round")));
    }
    if (protocol_.rounds_done() < last_round_) return;
    kept_round_ = last_round_;
    if (!best_.beats(last_round_)) return;
    kept_round_ = best_.best().round;
    std::ranges::copy(best_.best().parameters, parameters_.begin());
    protocol_.adopt_model();
    latest_test_.reset();
}

RunTotals LeaderRun::totals(Traffic traffic) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return {.bytes_up = earlier_.bytes_up + traffic.received_bytes,
            .bytes_down = earlier_.bytes_down + traffic.sent_bytes,
            .rejected_updates = earlier_.rejected_updates,
            .seconds = earlier_.seconds + elapsed.count()};
}

LeaderRun::Snapshot LeaderRun::snapshot(Traffic traffic) {
    const RunTotals so_far = totals(traffic);
    Snapshot snapshot{round_notes_.take_report(protocol_, job_.federation.rounds, rules_.task)};
    if (snapshot.report.round > 0) ledger_.close_round();
    snapshot.report.bytes_up = so_far.bytes_up;
    snapshot.report.bytes_down = so_far.bytes_down;
    snapshot.report.seconds = so_far.seconds;
    if (directory_ && !setup_.simulated) {
        const Bytes state = strategy().state();
        snapshot.checkpoint = {.job = to_json(job_),
                               .rounds_done = protocol_.rounds_done(),
                               .totals = so_far,
                               .schema = schema_bytes_,
                               .roster = members(),
                               .parameters = parameters_,
                               .strategy_state = {state.begin(), state.end()}};
        snapshot.checkpoint.codec_state =
            written_by([&](ByteWriter& writer) { protocol_.codec().save(writer); });
    }
    return snapshot;
}

void LeaderRun::record(Snapshot& snapshot) {
    RoundReport& report = snapshot.report;
    if (report.round > 0) {
        report.test = score(setup_.data.test);
        report.validation = score(setup_.data.validation);
    }
    if (best_.is_on()) best_.note(report.round, watched_loss(report), parameters_);
    if (!directory_) return;
    // The line goes first: a resumed run can drop one that is too many, but not make one up.
    if (report.round > 0) directory_->add_metrics(metrics_of(report));
    if (setup_.simulated) return;
    snapshot.checkpoint.best = best_.best();
    replace_file(directory_->checkpoint_path(), encode_checkpoint(snapshot.checkpoint));
}

void LeaderRun::announce(const RoundReport& report) {
    recorded_ = report.round;
    latest_test_ = report.test;
    if (report.round == 0) return;
    if (setup_.options.web_port) history_.add_metrics(metrics_of(report).json());
    if (setup_.options.on_round) setup_.options.on_round(report);
    if (best_.is_on()) end_if_due();
}

void LeaderRun::on_event(const LeaderEvent& event) noexcept {
    try {
        ledger_.note(event);
        const bool is_rejection = event.type == LeaderEvent::Type::update_rejected;
        if (is_rejection) ++earlier_.rejected_updates;
        if (!round_notes_.note(event) || !setup_.options.log) return;
        if (setup_.simulated && !is_rejection) return;
        log(describe(event, protocol_, job_.federation.settings(),
                     event.connection ? setup_.address_of(*event.connection) : ""));
    } catch (...) {
        error_ = std::current_exception();
    }
}

void LeaderRun::log(const std::string& line) const {
    if (!line.empty() && setup_.options.log) setup_.options.log(printable(line));
}

void LeaderRun::check() const {
    store_.check();
    if (error_) std::rethrow_exception(error_);
}

}  // namespace fedling
