#pragma once

#include <span>
#include <vector>

#include <fedling/spec/training.hpp>

/// The network as its formulas, in float64, sharing no arithmetic with the engine.
namespace fedling::reference {

using Values = std::vector<double>;

/// Each sample's outputs. Dropout does nothing. While `training`, a batch norm that is not frozen
/// uses the statistics of these samples.
std::vector<Values> predict(const Architecture& architecture, const Values& parameters,
                            std::span<const float> features, bool training);

double loss(Loss kind, const Values& outputs, std::span<const float> targets);

}  // namespace fedling::reference
