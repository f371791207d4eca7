#pragma once

#include <functional>

#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// Joins a worker's protocol to the newest of a network's streams: an older one is from before a
/// leader's restart. It must outlive the network.
class WorkerStream {
public:
    /// `changed` follows each input to the protocol, and each output.
    WorkerStream(WorkerProtocol& protocol, std::function<void()> changed)
        : protocol_(protocol), changed_(std::move(changed)) {}

    [[nodiscard]] Network::Accept acceptor();
    /// Call it when the protocol may have something new to transmit.
    void serve();

private:
    class Handler;

    void close_if_wanted();

    WorkerProtocol& protocol_;
    std::function<void()> changed_;
    Stream* stream_ = nullptr;
    bool closing_ = false;  // Of that stream.
};

}  // namespace fedling
