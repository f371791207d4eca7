#pragma once

#include <fedling/lab/simulate.hpp>

#include "lab/air.hpp"

namespace fedling {

/// `simulate` for a valid job and its workers' rows, over a channel whose account the caller keeps.
TrainResult simulate_over(Air& air, const Job& job, const std::vector<Split>& shares,
                          const Dataset& validation, const FederationOptions& options);

}  // namespace fedling
