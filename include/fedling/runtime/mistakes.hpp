#pragma once

#include <fedling/report/mistakes.hpp>
#include <fedling/runtime/model.hpp>

namespace fedling {

/// Tallies a model's predictions on the test rows or else the validation rows, or else on a sample
/// of the training rows. Returns nothing if there are none at all.
[[nodiscard]] std::optional<Mistakes> find_mistakes(const Model& model, const Split& data,
                                                    Executor* executor = nullptr);

}  // namespace fedling
