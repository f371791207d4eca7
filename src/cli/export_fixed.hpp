#pragma once

#include <fedling/quantize/fixed_model.hpp>

#include "cli/commands.hpp"

namespace fedling::cli {

/// At most so many rows, from all over, since files are often sorted by class.
[[nodiscard]] Dataset evenly_spaced(const Dataset& data, std::size_t most);

/// Quantises the model as `export --bits` asks, and prints what that has cost it.
[[nodiscard]] FixedModel quantize_for(const ExportCommand& command);

}  // namespace fedling::cli
