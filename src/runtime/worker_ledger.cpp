#include "runtime/worker_ledger.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

namespace fedling {
namespace {

using Activity = LeaderProtocol::Activity;

/// A live page is made twice a second, while the leader waits.
constexpr std::size_t most_live_rows = 200;

std::vector<Quantity> columns() {
    return {{"Worker"},
            {"Link"},
            {"Examples", Unit::count},
            {"Rounds", Unit::count},
            {"Missed rounds", Unit::count},
            {"Time", Unit::seconds},
            {"Bytes up", Unit::bytes},
            {"Bytes down", Unit::bytes},
            {"Retransmissions", Unit::count}};
}

const char* describe(Activity activity) {
    switch (activity) {
        case Activity::away: return "disconnected";
        case Activity::set_aside: return "waiting for its turn";
        case Activity::joining: return "reading its data";
        case Activity::idle: return "idle";
        case Activity::downloading: return "downloading";
        case Activity::training: return "training";
        case Activity::uploading: return "uploading";
        case Activity::done: return "done";
    }
    return "";
}

}  // namespace

const WorkerLedger::Entry& WorkerLedger::entry(WorkerId worker) const {
    static const Entry blank;
    return worker < entries_.size() ? entries_[worker] : blank;
}

WorkerLedger::Entry& WorkerLedger::open(WorkerId worker) {
    if (worker >= entries_.size()) entries_.resize(worker + 1);
    return entries_[worker];
}

WorkerLedger::Entry* WorkerLedger::find(std::string_view worker) {
    const auto number = leader_.roster().find(worker);
    return number ? &open(*number) : nullptr;
}

double WorkerLedger::round_seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - round_began_).count();
}

void WorkerLedger::note(const LeaderEvent& event) {
    if (event.type == LeaderEvent::Type::round_began) {
        round_began_ = std::chrono::steady_clock::now();
    } else if (event.type == LeaderEvent::Type::update_accepted && !simulated_) {
        add_seconds(event.worker, round_seconds());
    } else if (event.type == LeaderEvent::Type::parted) {
        // One that was never admitted is forgotten, and another will have its number.
        const auto worker = leader_.roster().find(event.worker);
        if (worker && leader_.roster()[*worker].status == Member::Status::applying)
            open(*worker) = {};
    }
}

void WorkerLedger::close_round() {
    const std::uint32_t number = leader_.rounds_done();
    for (const WorkerId worker : leader_.roster().by_name()) {
        const Member& member = leader_.roster()[worker];
        if (member.counted_in == number) {
            ++open(worker).totals.rounds;
        } else if (member.status == Member::Status::lapsed || member.lapsed_in == number ||
                   leader_.round().standing(worker) != Round::Standing::out ||
                   leader_.round().barred(worker, number)) {
            ++open(worker).totals.missed_rounds;
        }
    }
}

void WorkerLedger::add_traffic(std::string_view worker, const std::string& address,
                               Traffic traffic) {
    Entry* const found = find(worker);
    if (found == nullptr) return;
    found->address = address;
    found->totals.bytes_up += traffic.received_bytes;
    found->totals.bytes_down += traffic.sent_bytes;
    found->totals.retransmissions += traffic.retransmissions;
}

void WorkerLedger::add_seconds(std::string_view worker, double seconds) {
    if (Entry* const found = find(worker)) found->totals.seconds += seconds;
}

void WorkerLedger::restore(std::string_view worker, const WorkerTotals& totals) {
    if (Entry* const found = find(worker)) found->totals = totals;
}

std::vector<Cell> WorkerLedger::row_of(WorkerId worker) const {
    const Member& member = leader_.roster()[worker];
    const auto& [totals, address] = entry(worker);
    return {std::string(member.name.text()),
            address,
            member.rows == 0 ? Cell() : Cell(member.rows),
            totals.rounds,
            totals.missed_rounds,
            totals.seconds,
            totals.bytes_up,
            totals.bytes_down,
            totals.retransmissions};
}

Sheet WorkerLedger::table(const std::optional<HeldOutScores>& held_out) const {
    Sheet table{.title = "Workers",
                .note = simulated_
                            ? "Time is that spent training."
                            : "Time runs from the start of each round to the worker's update. "
                              "TCP's own retransmissions are not seen.",
                .columns = columns()};
    if (held_out) {
        table.columns.push_back(held_out->all.accuracy ? Quantity{"Held-out accuracy", Unit::share}
                                                       : Quantity{"Held-out RMSE"});
    }
    for (const WorkerId worker : leader_.roster().by_name()) {
        const Member& member = leader_.roster()[worker];
        if (member.status == Member::Status::applying) continue;
        if (totals(worker).missed_rounds > 0) table.marked.push_back(table.rows.size());
        std::vector<Cell>& row = table.rows.emplace_back(row_of(worker));
        if (!held_out) continue;
        const auto one = std::ranges::lower_bound(held_out->workers, member.name.text(), {},
                                                  &WorkerScore::worker);
        const bool scored = one != held_out->workers.end() && one->worker == member.name.text();
        row.reserve(row.size() + 1);
        row.push_back(!scored               ? Cell()
                      : one->score.accuracy ? one->score.accuracy
                                            : one->score.rmse);
    }
    return table;
}

bool WorkerLedger::is_awaited(WorkerId worker) const {
    const auto phase = leader_.phase();
    return (phase == LeaderProtocol::Phase::training || phase == LeaderProtocol::Phase::farewell) &&
           leader_.round().standing(worker) == Round::Standing::working;
}

Sheet WorkerLedger::live_table() const {
    const auto everyone = leader_.roster().by_name();
    Sheet table{.title = "Workers", .note = hold_up(), .columns = columns()};
    // Rows that stay in place are easier to follow, but those awaited must be among the first.
    const auto comes_first = [&](WorkerId worker) {
        return everyone.size() <= Sheet::first_rows || is_awaited(worker);
    };
    std::vector<WorkerId> shown;
    std::ranges::copy_if(everyone, std::back_inserter(shown), comes_first);
    std::ranges::remove_copy_if(everyone, std::back_inserter(shown), comes_first);
    if (shown.size() > most_live_rows) {
        table.note += fmt::format(" Only {} of {} are listed.", most_live_rows, shown.size());
        shown.resize(most_live_rows);
    }
    table.columns.insert(table.columns.begin() + 1, {"Now"});
    for (const WorkerId worker : shown) {
        if (is_awaited(worker)) table.marked.push_back(table.rows.size());
        std::vector<Cell>& row = table.rows.emplace_back(row_of(worker));
        row.insert(row.begin() + 1, describe(leader_.activity_of(worker)));
    }
    return table;
}

std::string WorkerLedger::hold_up() const {
    if (leader_.phase() == LeaderProtocol::Phase::below_quorum) {
        return fmt::format("A round needs {}, and only {} can take part.",
                           counted(leader_.round().fewest_workers(), "worker"), leader_.present());
    }
    std::vector<std::string> names;
    for (const WorkerId worker : leader_.roster().by_name()) {
        if (is_awaited(worker)) names.emplace_back(leader_.roster()[worker].name.text());
    }
    if (names.empty()) return "";
    if (leader_.phase() == LeaderProtocol::Phase::farewell) {
        return fmt::format("The final model has yet to reach {}.", listed(names));
    }
    return fmt::format("After {:.0f} s, round {} is waiting for {}.", round_seconds(),
                       leader_.rounds_done() + 1, listed(names));
}

}  // namespace fedling
