#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fedling {

/// Mean squared errors on rows that the attacker did not train on, with each feature scaled to run
/// from 0 to 1. The nearer `error` is to `error_of_mean`, the less the attacker has learnt.
struct Reconstruction {
    double error = 0;
    double error_of_mean = 0;  ///< Of guessing each feature's mean.
    std::uint32_t held_out_rows = 0;
};

/// What an attacker has to work with. Both are row-major, with the rows in random order.
struct Intercepts {
    std::uint32_t rows = 0;
    std::vector<float> seen;     ///< What crossed the link for each row.
    std::vector<float> secrets;  ///< That row's features.
};

inline constexpr std::uint32_t fewest_rows_to_attack = 10;

/// Trains a linear decoder and one with a hidden layer on 70% of the rows, picks the decoder and
/// the epoch that do best on 10%, and scores those on the last 20%. Throws InputError if there are
/// too few rows, or a value is not finite.
[[nodiscard]] Reconstruction attack(Intercepts intercepts, std::uint64_t seed);

}  // namespace fedling
