// What a leader's run has to show: its live page, and its results or its failure.

#include <utility>

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/mistakes.hpp>

#include "runtime/leader_run.hpp"
#include "runtime/parting_words.hpp"

namespace fedling {

Page LeaderRun::live_page() const {
    Page page(history_.name(), describe(job_.model));
    const bool has_begun = protocol_.phase() > LeaderProtocol::Phase::pooling;
    std::vector<Figure> figures{
        {{"Rounds done", Unit::count}, protocol_.rounds_done(), fmt::format("of {}", last_round_)},
        {{"Workers here", Unit::count},
         has_begun ? protocol_.present() : protocol_.gathered(),
         has_begun ? fmt::format("of {}", protocol_.roster().by_name().size())
                   : fmt::format("of the {} that the run waits for", job_.federation.workers)}};
    for (Figure& figure : score_figures(history_)) figures.push_back(std::move(figure));
    page.add(figures).add(ledger_.live_table());
    add_curves(page, history_);
    return page;
}

TrainResult LeaderRun::finish(Traffic traffic, const Record& more) {
    check();
    // A leader that is stopped while it hands out the final model has nothing left to resume.
    if (recorded_ != last_round_) {
        const Diagnosis why =
            describe_failure(protocol_, job_.federation.settings(), round_notes_.rejections,
                             recorded_ && directory_ && !setup_.simulated);
        if (protocol_.phase() == LeaderProtocol::Phase::stopped) throw Stopped(why);
        throw RunError(why);
    }
    Model model(job_, schema_, parameters_);
    if (!latest_test_) latest_test_ = score(setup_.data.test);
    const std::optional<Evaluation> validation = score(setup_.data.validation);
    std::optional<HeldOutScores> held_out = round_notes_.scores.take(rules_.task);
    if (!latest_test_ && held_out) latest_test_ = held_out->all;
    const std::vector<Checkpoint::Member> workers = members();
    std::uint64_t rows = 0;
    for (const Checkpoint::Member& member : workers) rows += member.rows;
    const RunTotals total = totals(traffic);
    Record summary = summary_of(model, rows, latest_test_);
    if (validation) summary.add(validation->record("validation_"));
    summary.add({{"rounds", last_round_},
                 {"workers", workers.size()},
                 {"rejected_updates", total.rejected_updates},
                 {"bytes_up", total.bytes_up},
                 {"bytes_down", total.bytes_down},
                 {"seconds", total.seconds}});
    if (kept_round_) summary.add("best_round", *kept_round_);
    summary.add(more);
    if (held_out) summary.add(held_out->record());
    if (!notes_of(setup_.data).empty()) summary.add("notes", notes_of(setup_.data));
    TrainResult result{std::move(model), latest_test_, std::move(summary), std::move(held_out),
                       validation,       last_round_,  kept_round_};
    if (directory_ || setup_.options.web_port) write_results(result);
    return result;
}

void LeaderRun::write_results(const TrainResult& result) {
    // Its own training rows are only one worker's.
    const Split scored{{}, setup_.data.test, setup_.data.validation};
    const RunDetails details{.model = describe(job_.model),
                             .mistakes = find_mistakes(result.model, scored, setup_.executor),
                             .workers = ledger_.table(result.held_out),
                             .notes = notes_of(setup_.data)};
    if (directory_) {
        directory_->record_job(job_);
        directory_->finish(result.model, result.summary, details);
    }
    if (!setup_.options.web_port) return;
    history_.set_summary(result.summary.json());
    report_ = run_page(history_, details);
}

TrainResult LeaderRun::conclude(LivePage* live, const std::function<TrainResult()>& ending) try {
    TrainResult result = ending();
    if (live != nullptr) live->end_with(*report_);
    return result;
} catch (const std::exception& failure) {
    const RunDetails details{.model = describe(job_.model), .workers = ledger_.table({})};
    if (directory_) directory_->report_failure(details, failure.what());
    if (live != nullptr) live->end_with(failure_page(history_, details, failure.what()));
    throw;
}

}  // namespace fedling
