/* Inference in integers alone, for boards with no FPU and as the reference for hardware.
 * `fedling export MODEL --format c --bits 8` writes a model. docs/fixed-point.md has the
 * arithmetic. */
#pragma once

#include <fedling/c_api/common.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

enum { FEDLING_FIXED_FEWEST_BITS = 2, FEDLING_FIXED_MOST_BITS = 16 };

enum {
    FEDLING_FIXED_CONV,         /* Weights [out][kh][kw][in], and a channel for each output. */
    FEDLING_FIXED_DENSE,        /* The same over a 1 x 1 image. */
    FEDLING_FIXED_SCALE,        /* One weight and one channel for each of the input's channels. */
    FEDLING_FIXED_MAX_POOL,     /* No weights or channels. */
    FEDLING_FIXED_AVERAGE_POOL, /* One channel for all. */
    FEDLING_FIXED_TABLE         /* The weights are the output for each input, lowest first. */
};

/* Turns a sum into an output: (bias + sum) * multiplier / 2^shift, with halves rounded up. */
typedef struct fedling_fixed_channel {
    int64_t bias;
    uint16_t multiplier;
    uint8_t shift;
} fedling_fixed_channel;

/* Weights and activations are int8_t up to 8 bits, and int16_t above. */
typedef struct fedling_fixed_layer {
    uint8_t type;
    uint8_t sum_bits;  /* A signed accumulator of this width holds every partial sum. */
    uint32_t input[3]; /* Height, width and channels. */
    uint32_t output[3];
    uint32_t window[2];
    uint32_t stride[2];
    uint32_t padding[2]; /* Above, and to the left. */
    int16_t input_zero;  /* The values that stand for 0. */
    int16_t output_zero;
    int16_t lowest; /* Outputs saturate here. ReLU makes it `output_zero`. */
    const void* weights;
    const fedling_fixed_channel* channels;
} fedling_fixed_layer;

/* Turns a raw feature into an input: (raw * multiplier * 2^exponent + offset) / 2^24, rounded
 * down. This includes the scaling that the model was trained with. */
typedef struct fedling_fixed_input {
    int64_t offset;
    int32_t multiplier;
    int16_t exponent;
    int16_t missing; /* The input for a NaN, if the model fills in missing values. */
} fedling_fixed_input;

typedef struct fedling_fixed_model {
    uint8_t bits;
    bool fills_missing;
    const fedling_fixed_input* inputs; /* One for each feature, or one for all. */
    uint32_t input_count;
    const fedling_fixed_layer* layers;
    uint32_t layer_count;
    const char* const* classes; /* Their names. NULL in regression. */
    int32_t threshold;          /* A single output above this stands for class 1. */
    /* Output i stands for offsets[i] + steps[i] * output: a logit, or a target in its own units.
     * Inference does not read these. */
    const float* offsets;
    const float* steps;
} fedling_fixed_model;

/* Checks the shapes and every weight's range, and proves that no accumulator can overflow. An
 * exported model has passed. Any other must pass before the functions below are given it. */
FEDLING_API fedling_status fedling_fixed_check(const fedling_fixed_model* model);

/* The memory that a prediction needs while it runs. */
FEDLING_API size_t fedling_fixed_bytes(const fedling_fixed_model* model);

/* Predicts from one row of raw features that are whole numbers, such as pixels or an ADC's
 * readings. The counts must be the model's. */
FEDLING_API fedling_status fedling_fixed_predict(const fedling_fixed_model* model,
                                                 const int32_t* features, uint32_t feature_count,
                                                 int16_t* outputs, uint32_t output_count,
                                                 void* memory, size_t memory_bytes);

/* The same for floats. It takes them apart by their bits, so it needs no float arithmetic either.
 */
FEDLING_API fedling_status fedling_fixed_predict_floats(const fedling_fixed_model* model,
                                                        const float* features,
                                                        uint32_t feature_count, int16_t* outputs,
                                                        uint32_t output_count, void* memory,
                                                        size_t memory_bytes);

/* The class that a prediction's outputs stand for. */
FEDLING_API uint32_t fedling_fixed_class_of(const fedling_fixed_model* model,
                                            const int16_t* outputs);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
