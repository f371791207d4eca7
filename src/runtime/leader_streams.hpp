#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// A worker that comes back has two connections until the leader hears its name.
inline constexpr std::uint32_t most_connections = limits::workers + 10'000;

/// Joins a network's streams to a leader's protocol. It must outlive the network.
class LeaderStreams {
public:
    using Meter = std::function<void(std::string_view worker, const std::string& address, Traffic)>;

    /// `changed` follows each input to the protocol. `meter`, if any, is given a stream's traffic
    /// as that closes, and by `read_meters`.
    explicit LeaderStreams(std::function<void()> changed, Meter meter = {})
        : changed_(std::move(changed)), meter_(std::move(meter)) {}

    /// Streams wait until there is a protocol. Those of an earlier one are dropped.
    void attach(LeaderProtocol& protocol);
    [[nodiscard]] Network::Accept acceptor();

    /// For a connection that `next_to_serve` gave.
    void serve(ConnectionId connection);
    [[nodiscard]] std::string address_of(ConnectionId connection) const;
    void read_meters() const;

private:
    class Handler;

    std::function<void()> changed_;
    Meter meter_;
    LeaderProtocol* protocol_ = nullptr;
    std::unordered_map<ConnectionId, Handler*> connected_;
    std::vector<Handler*> waiting_;  // Oldest first, since the later of two namesakes stays.
};

}  // namespace fedling
