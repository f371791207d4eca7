#pragma once

#include <fedling/c_api/common.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

enum {
    FEDLING_LAYER_DENSE,
    FEDLING_LAYER_CONV2D,
    FEDLING_LAYER_MAX_POOL2D,
    FEDLING_LAYER_AVERAGE_POOL2D,
    FEDLING_LAYER_FLATTEN,
    FEDLING_LAYER_DROPOUT,
    FEDLING_LAYER_CONV1D,
    FEDLING_LAYER_MAX_POOL1D,
    FEDLING_LAYER_AVERAGE_POOL1D,
    FEDLING_LAYER_GLOBAL_AVERAGE_POOL1D,
    FEDLING_LAYER_GLOBAL_AVERAGE_POOL2D,
    FEDLING_LAYER_BATCH_NORM,
    FEDLING_LAYER_EMBEDDING,
    FEDLING_LAYER_LSTM,
    FEDLING_LAYER_ACTIVATION
};
enum { FEDLING_LINEAR, FEDLING_RELU, FEDLING_SIGMOID, FEDLING_TANH, FEDLING_SOFTMAX };
enum { FEDLING_VALID, FEDLING_SAME };
enum { FEDLING_GLOROT_UNIFORM, FEDLING_GLOROT_NORMAL, FEDLING_HE_UNIFORM, FEDLING_HE_NORMAL };
enum { FEDLING_CROSS_ENTROPY, FEDLING_BINARY_CROSS_ENTROPY, FEDLING_MEAN_SQUARED_ERROR };
enum { FEDLING_SGD, FEDLING_ADAM };

/* The members mean what they do in a job file. Exported headers rely on their order. */
typedef struct fedling_layer {
    uint8_t type;
    uint8_t activation;
    uint8_t padding;
    uint8_t initializer;
    bool bias;
    bool frozen;
    bool return_sequences;
    uint32_t units;     /* Or filters, or an embedding's dimensions. */
    uint16_t window[2]; /* Height and width. A 1-D layer's height is 1. */
    uint16_t stride[2];
    float rate; /* Or a batch norm's momentum. */
    float epsilon;
    uint32_t vocabulary;
} fedling_layer;

/* Initialisers for the usual layers. */
/* clang-format off */
#define FEDLING_WEIGHTED(type, units, height, width, activation, padding) \
    {type, activation, padding, 0, true, false, false, units, {height, width}, {1, 1}, 0, 0, 0}
#define FEDLING_WEIGHTLESS(type, height, width, activation, rate) \
    {type, activation, 0, 0, false, false, false, 0, {height, width}, {height, width}, rate, 0, 0}

#define FEDLING_DENSE(units, activation) \
    FEDLING_WEIGHTED(FEDLING_LAYER_DENSE, units, 1, 1, activation, 0)
#define FEDLING_CONV1D(filters, kernel, activation, padding) \
    FEDLING_WEIGHTED(FEDLING_LAYER_CONV1D, filters, 1, kernel, activation, padding)
#define FEDLING_CONV2D(filters, kernel, activation, padding) \
    FEDLING_WEIGHTED(FEDLING_LAYER_CONV2D, filters, kernel, kernel, activation, padding)
#define FEDLING_MAX_POOL1D(size) FEDLING_WEIGHTLESS(FEDLING_LAYER_MAX_POOL1D, 1, size, 0, 0)
#define FEDLING_MAX_POOL2D(size) FEDLING_WEIGHTLESS(FEDLING_LAYER_MAX_POOL2D, size, size, 0, 0)
#define FEDLING_AVERAGE_POOL1D(size) FEDLING_WEIGHTLESS(FEDLING_LAYER_AVERAGE_POOL1D, 1, size, 0, 0)
#define FEDLING_AVERAGE_POOL2D(size) \
    FEDLING_WEIGHTLESS(FEDLING_LAYER_AVERAGE_POOL2D, size, size, 0, 0)
#define FEDLING_GLOBAL_AVERAGE_POOL1D \
    FEDLING_WEIGHTLESS(FEDLING_LAYER_GLOBAL_AVERAGE_POOL1D, 1, 1, 0, 0)
#define FEDLING_GLOBAL_AVERAGE_POOL2D \
    FEDLING_WEIGHTLESS(FEDLING_LAYER_GLOBAL_AVERAGE_POOL2D, 1, 1, 0, 0)
#define FEDLING_FLATTEN FEDLING_WEIGHTLESS(FEDLING_LAYER_FLATTEN, 1, 1, 0, 0)
#define FEDLING_DROPOUT(rate) FEDLING_WEIGHTLESS(FEDLING_LAYER_DROPOUT, 1, 1, 0, rate)
#define FEDLING_ACTIVATION(activation) \
    FEDLING_WEIGHTLESS(FEDLING_LAYER_ACTIVATION, 1, 1, activation, 0)
#define FEDLING_BATCH_NORM \
    {FEDLING_LAYER_BATCH_NORM, 0, 0, 0, false, false, false, 0, {1, 1}, {1, 1}, 0.99F, 1e-3F, 0}
#define FEDLING_EMBEDDING(vocabulary, dimensions) \
    {FEDLING_LAYER_EMBEDDING, 0, 0, 0, false, false, false, dimensions, {1, 1}, {1, 1}, 0, 0, \
     vocabulary}
#define FEDLING_LSTM(units, return_sequences) \
    {FEDLING_LAYER_LSTM, 0, 0, 0, true, false, return_sequences, units, {1, 1}, {1, 1}, 0, 0, 0}
/* clang-format on */

/* A view of a model, all of which may be in flash. `fedling export MODEL` writes one. */
typedef struct fedling_model {
    uint32_t input[3]; /* The axes of one sample, channels last; unused ones are 0. */
    const fedling_layer* layers;
    uint32_t layer_count;
    const float* parameters; /* NULL for a model that has yet to be trained. */
    /* The names of the columns and classes, and the scaling. NULL takes rows as they come. */
    const uint8_t* schema;
    uint32_t schema_bytes;
} fedling_model;

typedef struct fedling_sizes {
    uint32_t inputs;
    uint32_t outputs;
    uint32_t parameters;
} fedling_sizes;

/* Checks a model, and counts its values. */
FEDLING_API fedling_status fedling_measure(const fedling_model* model, fedling_sizes* sizes);

/* The class that `count` outputs stand for. */
FEDLING_API uint32_t fedling_class_of(const float* outputs, uint32_t count);

/* Copies as much of a class's name as fits, with a terminator. False if it has no name. */
FEDLING_API bool fedling_class_name(const fedling_model* model, uint32_t index, char* name,
                                    size_t capacity);

typedef struct fedling_training {
    uint8_t loss;
    uint8_t optimizer;
    float learning_rate;
    uint32_t batch_size;
    float momentum;
    float weight_decay;
    float beta1;
    float beta2;
    float epsilon;
} fedling_training;

/* Cross-entropy and SGD at 0.01, in batches of 32. */
FEDLING_API fedling_training fedling_default_training(void);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
