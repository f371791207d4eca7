#pragma once

#include <fedling/data/schema.hpp>
#include <fedling/nn/predictor.hpp>
#include <fedling/runtime/model.hpp>

namespace fedling {

/// Scores a model on `samples`, which have been scaled by `schema` and are not empty.
[[nodiscard]] Evaluation evaluate(Predictor& predictor, const SampleSource& samples, Loss loss,
                                  const Schema& schema);

}  // namespace fedling
