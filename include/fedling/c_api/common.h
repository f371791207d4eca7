#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

#ifdef __cplusplus
#define FEDLING_API extern "C"
#else
#define FEDLING_API extern
#endif

/* The newest form of the headers from `fedling export` that this release compiles. */
#define FEDLING_EXPORT_VERSION 1

/* Declares memory with the alignment that every object here needs: 8 bytes. */
#define FEDLING_MEMORY(name, bytes) uint64_t name[((bytes) + 7) / 8]

typedef enum fedling_status {
    FEDLING_OK,
    FEDLING_BUSY, /* Not a failure: call again. */
    FEDLING_NO_MODEL,
    FEDLING_BAD_ARGUMENT,
    FEDLING_BAD_MODEL,
    FEDLING_BAD_SETTINGS,
    FEDLING_BAD_DATA,
    FEDLING_DATA_MISMATCH,
    FEDLING_OUT_OF_MEMORY,
    FEDLING_DIVERGED,
    FEDLING_UPDATE_UNUSED,
    FEDLING_NEEDS_KEY,
    FEDLING_NO_ENTROPY,
    FEDLING_WRONG_KEY,
    FEDLING_WRONG_VERSION,
    FEDLING_WRONG_PEER,
    FEDLING_CONNECTION_LOST,
    FEDLING_REFUSED,
    FEDLING_RUN_OVER,
    FEDLING_RUN_FAILED,
    FEDLING_STORAGE_FAILED,
    FEDLING_NEWER_FORMAT,
    FEDLING_CANNOT_SPLIT
} fedling_status;

/* The cause and the fix, in one line of English. */
FEDLING_API const char* fedling_status_text(fedling_status status);

typedef struct fedling_score {
    uint32_t samples;
    uint32_t correct; /* 0 in regression. */
    float loss;       /* The mean. */
} fedling_score;

/* NOLINTEND(modernize-use-using, performance-enum-size) */
