#pragma once

#include <cstdint>
#include <span>

#include <fedling/spec/architecture.hpp>

namespace fedling {

/// Sets the starting parameters of a model that `measure` has accepted, as Keras would.
/// A seed gives the same values on every platform.
void initialize_parameters(const Architecture& architecture, std::uint64_t seed,
                           std::span<float> parameters) noexcept;

}  // namespace fedling
