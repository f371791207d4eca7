#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "federation/rig.hpp"

namespace fedling::rig {

/// A leader and workers on perfect streams, with a clock that the test turns.
class Bench {
public:
    struct Seat {
        std::unique_ptr<Worker> worker;
        std::optional<ConnectionId> connection;
        bool plugged = true;  ///< Whether it dials when it has no connection.
        bool cut = false;     ///< Its connection stays open, and carries nothing.
        std::uint32_t samples_per_step = UINT32_MAX;  ///< 0 stalls its training.
        std::size_t bytes_per_step = 4096;
        std::size_t bytes_up = 0;
        std::size_t bytes_down = 0;

        WorkerProtocol* operator->() const { return &worker->protocol; }
    };

    static constexpr Milliseconds step_time = 100;

    explicit Bench(const Scenario& scenario, Strategy* strategy = nullptr)
        : leader(std::make_unique<Leader>(scenario, strategy)) {}

    Seat& add(const std::string& name, std::size_t memory_bytes = 1U << 20) {
        return seats.emplace_back(Seat{std::make_unique<Worker>(name, memory_bytes)});
    }

    void hang_up(Seat& seat) const {
        if (seat.connection) leader->protocol.disconnect(*seat.connection);
        seat.connection.reset();
        seat->disconnect();
    }

    void restart_leader() {
        leader = std::make_unique<Leader>(leader->scenario, nullptr, leader->saved);
        for (Seat& seat : seats) {
            seat.connection.reset();
            seat->disconnect();
        }
    }

    void step() {
        now += step_time;
        leader->protocol.advance(now);
        leader->follow();
        for (Seat& seat : seats) step(seat);
    }

    /// Returns false if `done` is still not so after two hours.
    [[nodiscard]] bool run_until(const std::function<bool()>& done) {
        for (const Instant limit = now + 7'200'000; !done(); step()) {
            if (now > limit) return false;
        }
        return true;
    }
    [[nodiscard]] bool run_until(LeaderProtocol::Phase phase) {
        return run_until([&] { return leader->protocol.phase() == phase; });
    }
    [[nodiscard]] bool run_until(const Seat& seat, WorkerProtocol::State state) {
        return run_until([&] { return seat->state() == state; });
    }
    [[nodiscard]] bool finish() { return run_until(LeaderProtocol::Phase::finished); }

    std::unique_ptr<Leader> leader;
    std::deque<Seat> seats;
    Instant now = 0;
    /// If set, they may change the bytes on their way.
    std::function<void(MutableBytes)> tamper_up;
    std::function<void(MutableBytes)> tamper_down;

private:
    void step(Seat& seat) const {
        LeaderProtocol& protocol = leader->protocol;
        seat->advance(now);
        if (seat.samples_per_step > 0) seat.worker->work(seat.samples_per_step);
        if (!seat.connection && seat.plugged && !seat->ended()) {
            seat.connection = protocol.connect({});
            if (seat.connection) seat->connect();
        }
        if (!seat.connection) return;
        if (!seat.cut) {
            ByteVector buffer(seat.bytes_per_step);
            const std::size_t up = seat->transmit(buffer);
            if (tamper_up) tamper_up(std::span(buffer).first(up));
            protocol.receive(*seat.connection, std::span(buffer).first(up));
            const std::size_t down = protocol.transmit(*seat.connection, buffer);
            if (tamper_down) tamper_down(std::span(buffer).first(down));
            seat->receive(std::span(buffer).first(down));
            seat.bytes_up += up;
            seat.bytes_down += down;
        }
        if (seat->wants_close() || protocol.wants_close(*seat.connection)) hang_up(seat);
    }
};

}  // namespace fedling::rig
