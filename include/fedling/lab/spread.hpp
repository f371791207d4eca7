#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <span>

namespace fedling {

struct MeanAndSpread {
    double mean = 0;
    std::optional<double> spread;  ///< The standard deviation, given two runs or more.
};

/// Of at least one value.
[[nodiscard]] inline MeanAndSpread mean_and_spread(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    MeanAndSpread result{std::accumulate(values.begin(), values.end(), 0.0) / count};
    double squares = 0;
    for (const double value : values) squares += (value - result.mean) * (value - result.mean);
    if (values.size() > 1) result.spread = std::sqrt(squares / (count - 1));
    return result;
}

}  // namespace fedling
