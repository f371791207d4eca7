#pragma once

#include <fedling/c_api/data.h>
#include <fedling/c_api/model.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct fedling_predictor fedling_predictor;

/* The memory that a predictor needs, or 0 if the model is invalid. */
FEDLING_API size_t fedling_predictor_bytes(const fedling_model* model);

/* What `model` points to is borrowed, and never written. */
FEDLING_API fedling_status fedling_predictor_init(fedling_predictor** predictor,
                                                  const fedling_model* model, void* memory,
                                                  size_t memory_bytes);

/* Scales one row of raw features as in training, and writes the last layer's outputs, in the
 * targets' own units. The counts must be the model's. */
FEDLING_API fedling_status fedling_predict(fedling_predictor* predictor, const float* features,
                                           uint32_t feature_count, float* outputs,
                                           uint32_t output_count);

FEDLING_API fedling_status fedling_evaluate(fedling_predictor* predictor, const fedling_data* data,
                                            uint8_t loss, fedling_score* score);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
