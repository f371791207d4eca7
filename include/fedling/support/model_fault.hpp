#pragma once

#include <fedling/spec/architecture.hpp>
#include <fedling/support/error.hpp>

namespace fedling {

/// Words a fault. The place is a key of the job, such as "model.layers[2]"; the file is left empty.
[[nodiscard]] Diagnosis describe(const ModelFault& fault);

/// A plan, or whatever else may have met a fault. Throws InputError if it has.
template <typename Value>
[[nodiscard]] Value or_throw(const Result<Value, ModelFault>& result) {
    if (!result) throw InputError(describe(result.fault()));
    return *result;
}

/// A shape as people write it, such as "28 x 28 x 1".
[[nodiscard]] std::string describe(std::span<const std::uint32_t> axes);

}  // namespace fedling
