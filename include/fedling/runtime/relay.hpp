#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/runtime/federation.hpp>
#include <fedling/runtime/key.hpp>
#include <fedling/runtime/transport.hpp>

namespace fedling {

struct RelayOptions {
    struct Side {
        std::vector<std::string> listen;   ///< URLs.
        std::vector<std::string> connect;  ///< URLs, dialled until a peer answers.
        std::optional<Key> key;
    };

    Side above;                 ///< To the leader, with a worker's key from that leader's fleet.
    Side below;                 ///< To the workers, with the key of a fleet of the relay's own.
    std::uint32_t workers = 0;  ///< It joins its leader once it has this many.
    /// By default that of the key above, or else one made from the host's name and the URLs below.
    std::string name;
    /// If set, it is borrowed, and combines the updates from below in place of the job's strategy.
    Strategy* strategy = nullptr;
    bool stop_on_signal = false;  ///< Makes Ctrl-C and SIGTERM call `stop`.
    /// Both are called on the thread that calls `run`, and the network waits for them. A report is
    /// of the workers below, and counts the bytes to and from them since this process began.
    std::function<void(const RoundReport&)> on_round;
    Log log;
};

/// One worker to the leader above it, and a leader to the workers below. It needs no job, no data
/// and no files, and can stand below another relay.
class Relay {
public:
    /// Starts dialling and listening. Throws InputError.
    Relay(const TransportRegistry& transports, const RelayOptions& options);
    ~Relay();

    [[nodiscard]] std::string name() const;
    /// The `below.listen` URLs as bound, so with the real port in place of port 0.
    [[nodiscard]] std::vector<std::string> listening() const;

    /// Relays rounds until its workers have the final model, and returns their scores of it. Call
    /// it once. Throws InputError if their data does not suit the job, RunError if the run fails,
    /// and Stopped after `stop`.
    std::optional<HeldOutScores> run();

    /// Makes `run` end soon, from any thread. The leader goes on without this relay, and the
    /// workers wait for it to return.
    void stop();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling
