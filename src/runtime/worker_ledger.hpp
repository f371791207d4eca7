#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/report/page.hpp>
#include <fedling/report/worker_totals.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// Keeps account of each worker on a leader's roster.
class WorkerLedger {
public:
    /// The workers of a simulation take turns, so it times them itself, with `add_seconds`.
    WorkerLedger(const LeaderProtocol& leader, bool simulated)
        : leader_(leader), simulated_(simulated) {}

    void note(const LeaderEvent& event);
    /// For the round that has just ended.
    void close_round();

    /// These three ignore a name that is not on the roster.
    void add_traffic(std::string_view worker, const std::string& address, Traffic traffic);
    void add_seconds(std::string_view worker, double seconds);
    void restore(std::string_view worker, const WorkerTotals& totals);

    [[nodiscard]] WorkerTotals totals(WorkerId worker) const { return entry(worker).totals; }

    /// Every worker that has been admitted, in name order.
    [[nodiscard]] Sheet table(const std::optional<HeldOutScores>& held_out) const;
    /// What the workers are doing now. Those that the round waits for come first, and are marked.
    [[nodiscard]] Sheet live_table() const;
    /// Whom the run waits for, in a sentence.
    [[nodiscard]] std::string hold_up() const;

private:
    struct Entry {
        WorkerTotals totals;
        std::string address;
    };

    [[nodiscard]] const Entry& entry(WorkerId worker) const;
    [[nodiscard]] Entry& open(WorkerId worker);
    [[nodiscard]] Entry* find(std::string_view worker);
    [[nodiscard]] bool is_awaited(WorkerId worker) const;
    [[nodiscard]] double round_seconds() const;
    [[nodiscard]] std::vector<Cell> row_of(WorkerId worker) const;

    const LeaderProtocol& leader_;
    bool simulated_;
    std::vector<Entry> entries_;  // By WorkerId.
    std::chrono::steady_clock::time_point round_began_ = std::chrono::steady_clock::now();
};

}  // namespace fedling
