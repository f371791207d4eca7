#include <fedling/runtime/job_strategy.hpp>

#include <fmt/core.h>

#include <fedling/nn/frozen.hpp>
#include <fedling/support/error.hpp>

#include "support/large_buffer.hpp"

namespace fedling {
namespace {

using enum StrategyType;

constexpr std::uint64_t most_bytes = std::uint64_t{1} << (sizeof(void*) > 4 ? 34 : 30);

ServerOptimizerSettings optimizer_of(const JobFederation& federation) {
    const bool adam = federation.strategy == fedadam;
    return {.optimizer = adam ? Optimizer::adam : Optimizer::sgd,
            .learning_rate = federation.server_learning_rate.value_or(adam ? 0.01F : 1),
            .momentum = federation.server_momentum};
}

struct Needs {
    std::uint64_t sums = 0;
    std::uint64_t floats = 0;

    [[nodiscard]] std::uint64_t bytes() const {
        return sums * sizeof(std::int64_t) + floats * sizeof(float);
    }
};

std::uint32_t shared_parameters(const Job& job) {
    const ModelSizes sizes = *measure(job.model.architecture());
    return sizes.parameters - sizes.frozen_parameters;
}

Needs needs_of(const Job& job) {
    const JobFederation& federation = job.federation;
    const std::uint32_t parameters = shared_parameters(job);
    switch (federation.strategy) {
        case replace: break;
        case fedavg:
        case fedprox: return {.sums = parameters};
        case fedavgm:
        case fedadam:
            return {parameters,
                    ServerOptimizer::memory_floats(optimizer_of(federation).optimizer, parameters)};
        case median:
        case trimmed_mean:
        case norm_clipping:
            return {.floats = HoldingStrategy::memory_floats(
                        federation.settings().sample_size(federation.workers), parameters)};
    }
    return {};
}

}  // namespace

std::uint64_t JobStrategy::memory_bytes(const Job& job) {
    return needs_of(job).bytes();
}

JobStrategy::JobStrategy(const Job& job) {
    const JobFederation& federation = job.federation;
    const Needs needs = needs_of(job);
    if (needs.bytes() > most_bytes) {
        throw InputError({job.source, "federation.strategy",
                          fmt::format("needs {} GiB, and the limit is {}", needs.bytes() >> 30,
                                      most_bytes >> 30),
                          "sample fewer workers with federation.fraction, or use fedavg"});
    }
    sums_ = large_buffer<std::vector<std::int64_t>>(static_cast<std::size_t>(needs.sums));
    floats_.resize(static_cast<std::size_t>(needs.floats));
    if (!sums_.empty()) chosen_ = &average_.emplace(federation.weighting, sums_);

    const std::size_t parameters = shared_parameters(job);
    switch (federation.strategy) {
        case replace:
        case fedavg:
        case fedprox: break;  // Its workers train differently; its leader does not.
        case fedavgm:
        case fedadam:
            chosen_ = &optimizer_.emplace(*average_, optimizer_of(federation), floats_,
                                          trainable_part(job.model.architecture()));
            break;
        case median:
            chosen_ = &trimmed_mean_.emplace(TrimmedMean::median, parameters, floats_);
            break;
        case trimmed_mean:
            chosen_ = &trimmed_mean_.emplace(federation.trim, parameters, floats_);
            break;
        case norm_clipping:
            chosen_ = &clipping_.emplace(federation.clip_norm, parameters, floats_);
            break;
    }
}

}  // namespace fedling
