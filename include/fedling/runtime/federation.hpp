#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fedling/federation/messages.hpp>
#include <fedling/federation/strategy.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/error.hpp>

/// What `Leader`, `Worker` and `simulate` have in common.
namespace fedling {

/// Takes one line for the user, which is safe to print on a terminal.
using Log = std::function<void(const std::string& line)>;

struct RejectedUpdate {
    std::string worker;
    Rejection reason{};
};

struct RoundReport {
    std::uint32_t round = 0;  ///< From 1.
    std::uint32_t rounds = 0;
    std::uint32_t chosen = 0;   ///< The workers that were asked.
    std::uint32_t updates = 0;  ///< Those whose updates were used.
    std::uint64_t examples = 0;
    /// Over the workers' last local epoch, with each row scored just before it was learnt from.
    double train_loss = 0;
    std::optional<double> train_accuracy;
    std::optional<Evaluation> test;
    std::optional<Evaluation> validation;
    /// Of the model that this round began with, which is the one that the workers were sent.
    std::optional<HeldOutScores> held_out;
    std::uint64_t rejected_updates = 0;
    std::vector<RejectedUpdate> rejected;  ///< The first hundred of them.
    /// These three count from the start of the run, across restarts.
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    double seconds = 0;
};

struct FederationOptions {
    /// If set, the run's files go here.
    std::filesystem::path out;
    bool overwrite = false;
    std::size_t threads = 0;  ///< 0 stands for one on each core. The model does not depend on it.
    /// If set, it is borrowed and used in place of the job's.
    Strategy* strategy = nullptr;
    std::function<void(const RoundReport&)> on_round;
    Log log;
    /// If set, a live page is served on this port of 127.0.0.1, or for 0 on any. `log` says which.
    std::optional<std::uint16_t> web_port;
};

/// What `run` throws after `stop`.
class Stopped : public RunError {
public:
    using RunError::RunError;
};

}  // namespace fedling
