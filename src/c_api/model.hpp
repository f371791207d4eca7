#pragma once

#include <fedling/c_api/model.h>
#include <fedling/nn/score.hpp>
#include <fedling/spec/schema_form.hpp>
#include <fedling/spec/training.hpp>

/// Between the C API's structures and the core's.
namespace fedling::c_api {

/// Unchecked, and borrowing the layers.
[[nodiscard]] Architecture architecture_of(const fedling_model& model) noexcept;
[[nodiscard]] fedling_model model_of(const Architecture& architecture, const float* parameters,
                                     Bytes schema) noexcept;
[[nodiscard]] TrainingSettings settings_of(const fedling_training& training) noexcept;
[[nodiscard]] fedling_score score_of(const Score& score) noexcept;

[[nodiscard]] inline Bytes schema_bytes_of(const fedling_model& model) noexcept {
    return std::as_bytes(std::span(model.schema, model.schema == nullptr ? 0 : model.schema_bytes));
}

/// Of a model that `fedling_measure` has accepted. It is empty if the model has none.
[[nodiscard]] SchemaView schema_of(const fedling_model& model) noexcept;

/// One class for each output, or two for a single output.
[[nodiscard]] constexpr std::uint32_t classes_for(std::uint32_t outputs) noexcept {
    return outputs == 1 ? 2 : outputs;
}

}  // namespace fedling::c_api
