#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <fedling/federation/robust_strategies.hpp>
#include <fedling/federation/server_optimizer.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/job/job.hpp>

namespace fedling {

/// The strategy that a job names, with its memory. A strategy of your own can build on it.
class JobStrategy {
public:
    /// What it takes beside the model itself. `job` is valid.
    [[nodiscard]] static std::uint64_t memory_bytes(const Job& job);

    /// Throws InputError if that is past the limit.
    explicit JobStrategy(const Job& job);
    JobStrategy(const JobStrategy&) = delete;
    JobStrategy& operator=(const JobStrategy&) = delete;
    ~JobStrategy() = default;

    [[nodiscard]] Strategy& get() noexcept { return *chosen_; }

private:
    std::vector<std::int64_t> sums_;
    std::vector<float> floats_;
    Replace replace_;
    std::optional<FedAvg> average_;
    std::optional<ServerOptimizer> optimizer_;
    std::optional<TrimmedMean> trimmed_mean_;
    std::optional<NormClipping> clipping_;
    Strategy* chosen_ = &replace_;
};

}  // namespace fedling
