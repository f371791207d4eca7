#pragma once

#include <fedling/data/schema.hpp>
#include <fedling/nn/predictor.hpp>
#include <fedling/runtime/model.hpp>

namespace fedling {

/// A model's errors on some rows, in a form that adds up.
struct ErrorSums {
    Score score;
    double squares = 0;  ///< For regression: in the targets' units, averaged over them.

    ErrorSums& operator+=(const ErrorSums& more) noexcept;
    /// There must be some rows.
    [[nodiscard]] Evaluation mean(const Schema& schema) const;
};

/// Scores a model on `samples`, which have been scaled by `schema`.
[[nodiscard]] ErrorSums sum_errors(Predictor& predictor, const SampleSource& samples, Loss loss,
                                   const Schema& schema);

}  // namespace fedling
