#pragma once

#include <cstdint>
#include <span>

#include <fedling/spec/architecture.hpp>

namespace fedling {

/// Draws the starting weights of a model that `measure` has accepted, and zeroes its biases.
/// A seed gives the same values on every platform.
void initialize_parameters(const Architecture& architecture, std::uint64_t seed,
                           std::span<float> parameters) noexcept;

}  // namespace fedling
