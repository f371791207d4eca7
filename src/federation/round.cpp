#include <fedling/federation/round.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <fedling/spec/random.hpp>

namespace fedling {

Round::Round(Carver& memory, std::uint32_t workers, const FederationSettings& settings,
             Strategy::Order order) noexcept
    : settings_(settings),
      order_(order),
      seats_(memory.take<Seat>(workers)),
      candidates_(memory.take<Candidate>(workers)) {}

void Round::introduce(WorkerId worker) noexcept {
    std::construct_at(&seats_[worker]);
}

std::uint32_t Round::quorum_of(std::size_t workers) const noexcept {
    // As a float, 0.6 is a little more than three fifths.
    const float share = settings_.quorum * static_cast<float>(workers) * (1 - 0x1p-22F);
    return std::max<std::uint32_t>(static_cast<std::uint32_t>(std::ceil(share)), 1);
}

std::span<Candidate> Round::list_candidates(const Roster& roster,
                                            std::optional<std::uint32_t> number) noexcept {
    chosen_ = {};
    std::size_t count = 0;
    for (const WorkerId worker : roster.by_name()) {
        const Member& member = roster[worker];
        Seat& seat = seats_[worker];
        seat = {.rows = member.rows, .barred_in = seat.barred_in, .folded_in = seat.folded_in};
        if (member.status != Member::Status::active || (number && barred(worker, *number)))
            continue;
        std::construct_at(&candidates_[count++],
                          Candidate{member.name.text(), member.rows, worker});
    }
    return candidates_.first(count);
}

void Round::seat(std::span<Candidate> chosen) noexcept {
    chosen_ = chosen;
    next_start_ = 0;
    next_fold_ = 0;
    awaited_ = 0;
    delivered_ = 0;
    for (const Candidate& worker : chosen_) {
        Seat& seat = seats_[worker.id];
        const bool had_turn = order_ == Strategy::Order::turns && seat.folded_in == serial_;
        seat.standing = had_turn ? Standing::folded : Standing::queued;
        ++(had_turn ? delivered_ : awaited_);
    }
}

void Round::begin(std::uint32_t number, std::uint64_t seed, const Roster& roster,
                  Strategy& strategy) noexcept {
    const std::span<Candidate> candidates = list_candidates(roster, number);
    const std::size_t wanted =
        settings_.sample_size(std::max<std::size_t>(candidates.size(), settings_.workers));
    const RoundPlan plan{
        .round = number,
        .seed = derive_seed(derive_seed(seed, "sample"), number),
        .sample_size = static_cast<std::uint32_t>(std::min(wanted, candidates.size()))};
    const std::size_t count =
        std::clamp<std::size_t>(strategy.choose(plan, candidates), 1, candidates.size());
    const std::span<Candidate> chosen = candidates.first(count);
    std::sort(chosen.begin(), chosen.end(),
              [](const Candidate& left, const Candidate& right) { return left.name < right.name; });
    seat(chosen);
}

void Round::begin_farewell(const Roster& roster) noexcept {
    order_ = Strategy::Order::any;
    seat(list_candidates(roster, std::nullopt));
}

std::optional<WorkerId> Round::next_to_start() noexcept {
    while (next_start_ < chosen_.size()) {
        if (order_ == Strategy::Order::turns && next_fold_ < next_start_) break;
        const WorkerId worker = chosen_[next_start_++].id;
        if (standing(worker) == Standing::queued) {
            seats_[worker].standing = Standing::working;
            return worker;
        }
    }
    return std::nullopt;
}

std::optional<WorkerId> Round::next_to_fold() noexcept {
    std::optional<WorkerId> next = std::exchange(latest_delivery_, std::nullopt);
    while (!next && next_fold_ < chosen_.size() && !awaited(chosen_[next_fold_].id)) {
        const WorkerId worker = chosen_[next_fold_++].id;
        if (standing(worker) == Standing::delivered) next = worker;
    }
    if (!next) return std::nullopt;
    seats_[*next].standing = Standing::folded;
    seats_[*next].folded_in = serial_;
    return next;
}

void Round::deliver(WorkerId worker) noexcept {
    seats_[worker].standing = Standing::delivered;
    --awaited_;
    ++delivered_;
    if (order_ == Strategy::Order::any) latest_delivery_ = worker;
}

void Round::write_off(WorkerId worker) noexcept {
    seats_[worker].standing = Standing::missed;
    --awaited_;
}

void Round::note_progress(WorkerId worker, std::uint64_t progress) noexcept {
    Seat& seat = seats_[worker];
    if (progress <= seat.progress) return;
    seat.progress = progress;
    seat.idle_for = 0;
}

void Round::note_restart(WorkerId worker) noexcept {
    // Without a limit, a board that always resets in mid-epoch would hold the round for ever.
    constexpr int most_restarts = 8;
    Seat& seat = seats_[worker];
    if (seat.restarts == most_restarts) return;
    ++seat.restarts;
    seat.progress = 0;
    seat.idle_for = 0;
}

bool Round::wait_for(WorkerId worker, Milliseconds time) noexcept {
    return (seats_[worker].idle_for += time) > settings_.worker_timeout;
}

}  // namespace fedling
