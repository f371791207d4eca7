#pragma once

#include <vector>

#include <fedling/job/job.hpp>
#include <fedling/runtime/federation.hpp>
#include <fedling/runtime/train.hpp>

namespace fedling {

/// Runs the real leader and workers in one process. The workers are "worker-0", "worker-1" and so
/// on, and the model is the one that separate processes would make, bit for bit. Throws InputError
/// for a bad job or bad data, and RunError if the run fails.
TrainResult simulate(const Job& job, const FederationOptions& options = {});
/// With `data` in place of the job's training files.
TrainResult simulate(const Job& job, const Dataset& data, const FederationOptions& options = {});
/// With the result of `load_data`, which several runs can share.
TrainResult simulate_loaded(const Job& job, const Split& data,
                            const FederationOptions& options = {});
/// With a worker for each of `shards`, in place of the job's files, partition and worker count.
TrainResult simulate(const Job& job, const std::vector<Dataset>& shards, const Dataset& test,
                     const FederationOptions& options = {});

}  // namespace fedling
