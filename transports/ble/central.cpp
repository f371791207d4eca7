#include "central.hpp"

#include <algorithm>

namespace fedling::ble {
namespace {

constexpr Milliseconds step_interval = 200;
constexpr Milliseconds hint_delay = 10'000;

}  // namespace

Central::Central(TransportHost& host, Adapter& adapter, const Settings& settings)
    : host_(host),
      adapter_(adapter),
      settings_(settings),
      timer_(host.loop, [this] { step(); }),
      hint_at_(EventLoop::now() + hint_delay),
      turns_(settings.connections) {
    adapter_.on_notification = [this](const std::string& characteristic, const Packet& packet) {
        for (auto& entry : visits_) entry.second.notified(characteristic, packet);
    };
}

Central::~Central() {
    adapter_.on_notification = nullptr;
}

void Central::step() {
    const Instant now = EventLoop::now();
    timer_.set(now + step_interval);
    look_around(now);
    follow_visits(now);
    while (const auto address = turns_.next_to_leave(now)) {
        visits_.at(*address).hang_up(Outcome::turn_over);
        host_.warn(
            {.cause = "more peers are in range than can be connected; serving them in turn"});
    }
    while (const auto address = turns_.next_to_call(now)) {
        visits_.try_emplace(*address, host_, adapter_, settings_, *address, [this] { update(); });
    }
}

void Central::look_around(Instant now) {
    const std::set<std::string>& wanted = settings_.addresses;
    std::set<std::string> in_range;
    std::size_t connected = 0;
    for (const BlePeer& peer : adapter_.peers()) {
        if (!wanted.empty() && !wanted.contains(peer.address)) continue;
        in_range.insert(peer.address);
        if (peer.connected) ++connected;
    }
    turns_.set_in_range(in_range, now);

    // Scanning takes air time from the links, so it stops when there is no one left to find.
    if (!wanted.empty() && connected == wanted.size()) {
        discovery_.reset();
    } else if (!discovery_) {
        discovery_.emplace(host_.loop, adapter_, [this](const Diagnosis& why) { host_.warn(why); });
    }
    if (now < hint_at_) return;
    hint_at_ = never;
    if (in_range.size() < std::max<std::size_t>(wanted.size(), 1)) {
        host_.warn({.cause = wanted.size() > 1 ? "some of these are not in range; still scanning"
                                               : "no peer is in range; still scanning",
                    .fix = "check with `fedling scan` that the other end is advertising"});
    }
}

void Central::follow_visits(Instant now) {
    for (auto entry = visits_.begin(); entry != visits_.end();) {
        auto& [address, visit] = *entry;
        visit.update(now);
        if (const Pipe* const pipe = visit.pipe()) {
            turns_.observe(address, pipe->host_need(), pipe->bytes_moved(), now);
        }
        if (const auto outcome = visit.outcome()) {
            if (!turns_.release(address, *outcome, now)) {
                host_.warn({.cause = address + " advertises, but connecting fails; still trying",
                            .fix = "move it closer, or restart it"});
            }
            entry = visits_.erase(entry);
        } else {
            ++entry;
        }
    }
}

}  // namespace fedling::ble
