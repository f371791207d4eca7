#pragma once

#include <fedling/c_api/predictor.h>
#include <fedling/spec/bytes.hpp>

namespace fedling::c_api {

/// `fedling_predict`, for a worker or a leader with some memory to spare for a moment.
[[nodiscard]] fedling_status predict_once(const fedling_model& model, MutableBytes spare,
                                          std::span<const float> features,
                                          std::span<float> outputs) noexcept;

}  // namespace fedling::c_api
