#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "link/lossy_path.hpp"
#include "link/test_end.hpp"

namespace fedling::test {

/// A worker's and a leader's session, joined by a lossy medium in simulated time.
struct SimulatedLink {
    /// `common` gives the medium and the sizes.
    SimulatedLink(const LinkSettings& common, bool keyed, const PathFaults& faults,
                  std::uint64_t seed = 0)
        : worker(as(Role::worker, common, keyed ? &keys.worker : nullptr), seed),
          leader(as(Role::leader, common, keyed ? &keys.fleet : nullptr), seed),
          up(faults, derive_seed(seed, "up")),
          down(faults, derive_seed(seed, "down")) {}

    /// Returns false if `limit` passes first. Time jumps from one event to the next, so a session
    /// that forgets a deadline hangs here.
    bool run_until(const std::function<bool()>& done, Milliseconds limit = 3'600'000) {
        const Instant end = now + limit;
        while (true) {
            take_turn(worker, down, up);
            take_turn(leader, up, down);
            if (done()) return true;
            if (now == end) return false;
            const Instant next = std::min({up.next_arrival(), down.next_arrival(), end,
                                           worker.session->deadline(), leader.session->deadline()});
            now = std::max(now + 1, next);
        }
    }

    void run_for(Milliseconds time) {
        run_until([] { return false; }, time);
    }

    /// Runs until each end has as many bytes as the other's message.
    bool exchange() {
        return run_until([this] {
            return worker.is_open && leader.is_open &&
                   worker.received.size() >= leader.message.size() &&
                   leader.received.size() >= worker.message.size();
        });
    }

    TestKeys keys;
    TestEnd worker;
    TestEnd leader;
    LossyPath up;
    LossyPath down;
    Instant now = 0;

private:
    static LinkSettings as(Role role, LinkSettings settings, const LinkKey* key) {
        settings.role = role;
        settings.key = key;
        return settings;
    }

    void take_turn(TestEnd& end, LossyPath& in, LossyPath& out) const {
        do {
            if (const auto packet = in.receive(now)) end.session->receive(*packet, now);
            end.session->advance(now);
            for (std::string sent = end.output(now); !sent.empty(); sent = end.output(now)) {
                out.send(bytes_of(sent), now);
            }
        } while (in.next_arrival() <= now);
    }
};

}  // namespace fedling::test
