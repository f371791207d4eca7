// What a leader's run shows on its live page, and when it fails.

#include <fmt/core.h>

#include "runtime/leader_run.hpp"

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
