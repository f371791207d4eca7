#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>

/// Data sets from row-major arrays; <fedling/runtime/eigen.hpp> adds matrices. A feature that is
/// NaN is missing. These throw InputError if an array does not have `rows` rows.
namespace fedling {

/// Rows to predict for.
[[nodiscard]] Dataset make_dataset(std::size_t rows, std::vector<float> features);

/// Rows to classify.
[[nodiscard]] Dataset make_dataset(std::size_t rows, std::vector<float> features,
                                   const std::vector<std::int64_t>& labels);
[[nodiscard]] Dataset make_dataset(std::size_t rows, std::vector<float> features,
                                   const std::vector<std::string>& labels);

/// Rows with one or more numbers to learn.
[[nodiscard]] Dataset make_dataset(std::size_t rows, std::vector<float> features,
                                   std::vector<float> targets);

/// Sentences in UTF-8, for a job with `data.text`: to classify or, with no labels, to predict for.
[[nodiscard]] Dataset make_text_dataset(std::vector<std::string> sentences,
                                        const std::vector<std::string>& labels = {});

}  // namespace fedling
