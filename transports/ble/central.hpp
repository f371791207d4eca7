#pragma once

#include <map>
#include <optional>
#include <string>

#include "discovery.hpp"
#include "turns.hpp"
#include "visit.hpp"

namespace fedling::ble {

/// Scans for peripherals on a ready adapter, and connects to them: all at once, or else in turn.
class Central {
public:
    Central(TransportHost& host, Adapter& adapter, const Settings& settings);
    Central(const Central&) = delete;
    Central& operator=(const Central&) = delete;
    ~Central();

    /// Something about the adapter or its devices has changed.
    void update() { timer_.set(0); }
    [[nodiscard]] Milliseconds longest_wait() const {
        return turns_.longest_wait(EventLoop::now());
    }

private:
    void step();
    void look_around(Instant now);
    void follow_visits(Instant now);

    TransportHost& host_;
    Adapter& adapter_;
    const Settings& settings_;
    Timer timer_;
    Instant hint_at_;
    Turns turns_;
    std::optional<Discovery> discovery_;
    std::map<std::string, Visit> visits_;
};

}  // namespace fedling::ble
