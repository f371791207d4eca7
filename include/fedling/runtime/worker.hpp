#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/federation.hpp>
#include <fedling/runtime/key.hpp>
#include <fedling/runtime/transport.hpp>

namespace fedling {

/// A worker's own training in one round.
struct WorkerReport {
    std::uint32_t round = 0;  ///< From 1.
    std::uint32_t rounds = 0;
    std::uint32_t examples = 0;
    /// Over the last local epoch, with each row scored just before it was learnt from.
    double train_loss = 0;
    std::optional<double> train_accuracy;
    std::optional<Evaluation> held_out;  ///< Of the model as it came, before this training.
};

struct WorkerOptions {
    std::vector<std::string> connect;  ///< URLs, dialled until a leader answers.
    std::vector<std::string> listen;   ///< URLs, for a leader that dials.
    /// By default that of the key, or else "worker-I" for shard I, or else one made from the
    /// host's name and the data's file.
    std::string name;
    std::optional<Key> key;
    std::optional<Shard> shard;  ///< Trains on only that partition of the data.
    HeldOutRows
        held_out;  ///< Rows to score each model on, in place of those that the job holds out.
    /// How a data file differs from the job's, such as "data.delimiter=;".
    std::vector<std::string> overrides;
    std::size_t threads = 0;  ///< 0 stands for one on each core. The model does not depend on it.
    std::size_t memory_bytes = 0;  ///< The most for the model and its training; 0 sets no limit.
    bool stop_on_signal = false;   ///< Makes Ctrl-C and SIGTERM call `stop`.
    /// Both are called on the thread that calls `run`, and the network waits for them.
    std::function<void(const WorkerReport&)> on_round;
    Log log;
};

/// Trains on its own data for a leader, which sends it everything else.
class Worker {
public:
    /// Both start dialling or listening, and throw InputError.
    Worker(Dataset data, const TransportRegistry& transports, const WorkerOptions& options);
    /// The file is read once the leader has said how.
    Worker(DataFile source, const TransportRegistry& transports, const WorkerOptions& options);
    ~Worker();

    [[nodiscard]] std::string name() const;
    /// The `listen` URLs as bound, so with the real port in place of port 0.
    [[nodiscard]] std::vector<std::string> listening() const;

    /// Trains until the run is over, and returns the final model. Call it once. Throws InputError
    /// if the data does not suit the job, RunError if the run fails, and Stopped after `stop`.
    Model run();

    /// After `run`: how the final model does on this worker's held-out rows, if it has any.
    [[nodiscard]] std::optional<Evaluation> final_score() const;

    /// Makes `run` end soon, from any thread. The federation goes on without this worker.
    void stop();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling
