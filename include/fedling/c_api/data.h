#pragma once

#include <fedling/c_api/common.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

/* A device's rows, unscaled. `fedling export-data` writes one for rows in flash. */
typedef struct fedling_data {
    uint32_t rows;
    uint32_t features;
    uint32_t targets;     /* Regression targets; 0 in classification. */
    uint32_t class_count; /* 0 in regression. */
    /* What this device's labels stand for. Classes are matched by name, so it may have any of the
     * federation's, in any order. */
    const char* const* classes;
    const char* const* columns;        /* A name for each feature, or NULL. */
    const char* const* target_columns; /* A name for the label or for each target, or NULL. */

    /* Rows come from row-major arrays: one of these two, in which NaN is a missing value... */
    const float* floats;
    const uint8_t* bytes;
    /* ...and one of these two. */
    const uint16_t* labels;
    const float* target_values;

    /* Or they come from here. It writes the features and then any targets, and returns the label.
     * Rows are asked for in shuffled order; a sensor may ignore `row` and take a new reading. */
    uint32_t (*read)(void* context, uint32_t row, float* values);
    void* context;
} fedling_data;

/* NOLINTEND(modernize-use-using, performance-enum-size) */
