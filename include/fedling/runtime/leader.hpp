#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/job/job.hpp>
#include <fedling/runtime/federation.hpp>
#include <fedling/runtime/key.hpp>
#include <fedling/runtime/train.hpp>
#include <fedling/runtime/transport.hpp>

namespace fedling {

struct LeaderOptions {
    std::vector<std::string> listen;   ///< URLs.
    std::vector<std::string> connect;  ///< URLs of workers that listen.
    std::optional<Key> key;            ///< The fleet's.
    /// If set, the leader trains on these rows too, as the worker "leader".
    std::optional<Dataset> data;
    std::optional<Dataset> test;  ///< In place of the job's test set.
    /// If set, the run's files and a checkpoint go here, and an unfinished run there is resumed.
    std::filesystem::path out;
    bool overwrite = false;   ///< Starts afresh, whatever `out` holds.
    std::size_t threads = 0;  ///< 0 stands for one on each core. The model does not depend on it.
    /// Updates beyond this many bytes wait their turn or go to disk. One always fits.
    std::size_t upload_memory_bytes = 32U << 20;
    /// If set, it is borrowed and used in place of the job's.
    Strategy* strategy = nullptr;
    bool stop_on_signal = false;  ///< Makes Ctrl-C and SIGTERM call `stop`.
    /// Both are called on the thread that calls `run`, and the network waits for them.
    std::function<void(const RoundReport&)> on_round;
    Log log;
    /// If set, a live page is served on this port of 127.0.0.1, or for 0 on any. `log` says which.
    std::optional<std::uint16_t> web_port;
};

/// Leads a federation of workers in other processes and on other devices.
class Leader {
public:
    /// Checks the job, reads the test set and any checkpoint, and starts listening. Throws
    /// InputError.
    Leader(const Job& job, const TransportRegistry& transports, const LeaderOptions& options);
    ~Leader();

    /// The `listen` URLs as bound, so with the real port in place of port 0.
    [[nodiscard]] std::vector<std::string> listening() const;

    /// Waits for the workers, runs the rounds, and gives the workers the final model. Call it once.
    /// Throws InputError if the workers' data does not suit the job, RunError if the run fails, and
    /// Stopped after `stop`.
    TrainResult run();

    /// Makes `run` end soon, from any thread. The workers wait for the run to be resumed.
    void stop();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling
