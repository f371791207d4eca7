#include "runtime/relay_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/leader.hpp>

#include "runtime/leader_streams.hpp"
#include "runtime/parting_words.hpp"
#include "runtime/schema_bytes.hpp"
#include "runtime/term_pool.hpp"

namespace fedling {
namespace {

/// As much of the leader's job as a relay's own rounds need. Firmware may send no recipe.
Job job_below(const WorkerProtocol& above, const std::string& recipe, std::uint32_t workers) {
    // The rest of the leader's deadline is for the model to come down and the update to go up.
    constexpr double share_of_deadline = 0.75;
    const RelayRules rules = recipe.empty() ? RelayRules{} : relay_rules(recipe);
    // An optimiser must step once a round, at the top. A defence is needed at every level.
    const bool optimizes =
        rules.strategy == StrategyType::fedavgm || rules.strategy == StrategyType::fedadam;
    const message::Job& sent = above.job();
    const std::span<const Layer> layers = above.architecture().layers;
    Job job{.model = {sent.input, {layers.begin(), layers.end()}},
            .training = {.loss = sent.training.loss},
            .source = "the leader's job"};
    JobFederation& federation = job.federation;
    federation.workers = workers;
    federation.local_epochs = sent.local_epochs;
    federation.strategy = optimizes ? StrategyType::fedavg : rules.strategy;
    federation.weighting = rules.weighting;
    federation.codec = sent.codec.type;
    federation.compact_step = sent.codec.step;
    federation.quorum = rules.quorum;
    federation.round_deadline = share_of_deadline * rules.round_deadline;
    federation.worker_timeout = static_cast<double>(sent.worker_timeout) / 1000;
    federation.abandon_after = static_cast<double>(sent.abandon_after) / 1000;
    federation.trim = rules.trim;
    federation.clip_norm = rules.clip_norm;
    validate(job);
    return job;
}

std::vector<std::byte> encoded(const message::Job& job) {
    return written_by([&](ByteWriter& writer) { message::write(writer, job); });
}

}  // namespace

RelayRun::RelayRun(WorkerProtocol& above, std::string recipe, Setup setup)
    : above_(above),
      setup_(std::move(setup)),
      sent_(above.job()),
      recipe_(std::move(recipe)),
      job_(job_below(above, recipe_, setup_.workers)),
      task_(recipe_.empty() ? schema_rules(job_).task : recipe_rules(recipe_).task),
      settings_(job_.federation.settings()),
      parameters_(measure(above.architecture())->parameters),
      job_strategy_(setup_.strategy == nullptr ? std::optional<JobStrategy>(std::in_place, job_)
                                               : std::nullopt),
      store_(LeaderOptions{}.upload_memory_bytes, {}),
      memory_(LeaderProtocol::memory_bytes(config())),
      below_(config(), parameters_, strategy(), store_, *this, memory_.bytes()) {}

Strategy& RelayRun::strategy() noexcept {
    return job_strategy_ ? job_strategy_->get() : *setup_.strategy;
}

LeaderConfig RelayRun::config() const {
    const Architecture architecture = job_.model.architecture();
    const std::uint32_t outputs = measure(architecture)->output.values();
    const std::uint64_t round_bytes =
        std::uint64_t{settings_.workers} * max_encoded_bytes(parameters_.size(), settings_.codec);
    const bool has_categories = !recipe_.empty() && !recipe_rules(recipe_).categories.empty();
    return {
        .seed = sent_.seed,
        .architecture = architecture,
        .training = sent_.training,
        .federation = settings_,
        .recipe = bytes_of(recipe_),
        .needs_moments = sent_.needs_moments,
        .expected = {.features = has_categories ? RowLayout::any_features : sent_.input.values(),
                     .targets = task_ == Task::regression ? outputs : 0},
        .max_workers = limits::workers,
        .max_connections = most_connections,
        .send_at_once = round_bytes <= LeaderOptions{}.upload_memory_bytes,
        .relays = true};
}

bool RelayRun::still_suits(const std::string& recipe) const {
    // Once there is a schema, the workers' summaries are gone, and they must join again.
    return schema_.empty() && recipe == recipe_ && encoded(above_.job()) == encoded(sent_) &&
           std::ranges::equal(above_.architecture().layers, job_.model.layers);
}

void RelayRun::adopt_schema(Bytes schema) {
    schema_.assign(schema.begin(), schema.end());
    const std::size_t frozen = measure(above_.architecture())->frozen_parameters;
    std::ranges::copy(above_.parameters().first(frozen), parameters_.begin());
    below_.begin(schema_);
    report_rows();
}

void RelayRun::lead(Bytes deltas, std::uint64_t held) {
    if (below_.ended()) return above_.finish();
    std::ranges::copy(above_.parameters(), parameters_.begin());
    notes_ = {};
    leading_ = true;
    below_.lead(above_.task(), deltas, held);
}

void RelayRun::drop_task() {
    leading_ = false;
    below_.cancel_round();
}

bool RelayRun::answer() {
    store_.check();
    if (error_) std::rethrow_exception(error_);
    if (below_.phase() == Phase::pooling && above_.state() == WorkerProtocol::State::describing) {
        describe_workers();
    } else if (leading_ && below_.phase() == Phase::between_rounds) {
        send_update();
    } else if (leading_ && below_.phase() == Phase::finished) {
        send_final_score();
    } else {
        return false;
    }
    return true;
}

void RelayRun::describe_workers() {
    const Buffer memory(below_.pool_bytes());
    TermPool terms(recipe_.empty() ? std::nullopt : recipe_rules(recipe_).text);
    const auto pooled = below_.pool(memory.bytes(), &terms);
    store_.check();
    if (below_.phase() != Phase::pooling) return;
    if (!pooled) throw InputError(describe(pooled.fault()));
    const SummaryView summary = terms.complete(*pooled);
    summary_ = written_by([&](ByteWriter& writer) { encode(writer, summary); });
    rows_ = pooled->rows;
    above_.describe(summary_);
}

void RelayRun::send_update() {
    leading_ = false;
    if (below_.rounds_done() < above_.task().round) {
        setup_.log("too few of the workers' updates could be used, so this relay has none");
        return above_.finish_training(Trainer::State::diverged, {});
    }
    report_rows();
    RoundReport report = notes_.take_report(below_, above_.task().rounds, task_);
    if (report.held_out) above_.report_score(message_of(report.held_out->all));
    const auto examples =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(report.examples, rows_));
    const auto correct =
        static_cast<std::uint32_t>(std::llround(report.train_accuracy.value_or(0) * examples));
    std::ranges::copy(parameters_, above_.parameters().begin());
    above_.finish_training(Trainer::State::finished,
                           {examples, correct, report.train_loss * examples});
    setup_.on_round(std::move(report));
}

void RelayRun::send_final_score() {
    leading_ = false;
    final_scores_ = notes_.scores.take(task_);
    if (final_scores_) above_.report_score(message_of(final_scores_->all));
    above_.finish();
}

/// A leader refuses an update of more rows than it knows of, so it must hear of late workers.
void RelayRun::report_rows() {
    std::uint64_t rows = 0;
    for (const WorkerId worker : below_.roster().by_name()) rows += below_.roster()[worker].rows;
    rows = std::min<std::uint64_t>(rows, limits::rows);
    if (rows <= rows_) return;
    rows_ = static_cast<std::uint32_t>(rows);
    if (!standing_by_) above_.report_rows(rows_);
}

void RelayRun::advance(Instant now) {
    below_.advance(now);
    if (now >= stop_gathering_at_) below_.stop_gathering();
    if (schema_.empty()) return;
    // The round below has time limits of its own, so the leader above can wait for it.
    if (leading_) above_.report_activity();
    report_rows();
    watch_quorum(now);
}

/// A relay that has too few workers must not hold up the others, round after round.
void RelayRun::watch_quorum(Instant now) {
    stand_by_at_ = below_.phase() == Phase::below_quorum
                       ? std::min(stand_by_at_, now + settings_.worker_timeout / 2)
                       : never;
    if (now >= stand_by_at_) {
        setup_.log("too few workers are left; the leader goes on without this relay meanwhile");
        standing_by_ = true;
        above_.report_rows(0);
    } else if (standing_by_ && below_.present() >= below_.round().fewest_workers()) {
        setup_.log("enough workers are back; this relay takes part again");
        standing_by_ = false;
        above_.report_rows(rows_);
    }
}

std::optional<HeldOutScores> RelayRun::outcome() const {
    if (below_.phase() == Phase::finished) return final_scores_;
    throw RunError(describe_failure(below_, settings_, notes_.rejections, false));
}

void RelayRun::on_event(const LeaderEvent& event) noexcept {
    try {
        // After a restart in mid-run, some of the workers may be gone for good.
        if (event.returning && stop_gathering_at_ == never) {
            stop_gathering_at_ = EventLoop::now() + settings_.worker_timeout / 2;
        }
        if (!notes_.note(event) || event.type == LeaderEvent::Type::below_quorum) return;
        setup_.log(describe(event, below_, settings_,
                            event.connection ? setup_.address_of(*event.connection) : ""));
    } catch (...) {
        error_ = std::current_exception();
    }
}

}  // namespace fedling
