/* A worker, which trains whatever model its leader sends, if it fits. */
#pragma once

#include <fedling/c_api/data.h>
#include <fedling/c_api/port.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct fedling_worker fedling_worker;

/* Lets a worker take part in split learning. Firmware that does not name it links none of that. */
struct fedling_splitter;
FEDLING_API const struct fedling_splitter fedling_split;

/* It is copied. What it points to is borrowed. */
typedef struct fedling_worker_config {
    const char* name;       /* 1 to 64 bytes; NULL for the key's. */
    const fedling_key* key; /* NULL for plain text, which only a serial line may carry. */
    const fedling_data* data;
    fedling_port port;
    fedling_board board;
    const struct fedling_splitter* split; /* &fedling_split, or NULL. */
} fedling_worker_config;

/* `fedling inspect JOB --device cortex-m4` tells how much memory a job needs. */
FEDLING_API fedling_status fedling_worker_init(fedling_worker** worker,
                                               const fedling_worker_config* config, void* memory,
                                               size_t memory_bytes);

/* Serves the link, and trains for about 2 ms or one sample. Returns FEDLING_BUSY until the run is
 * over, and then FEDLING_OK or why it failed. A worker waits for a lost leader for ever. */
FEDLING_API fedling_status fedling_worker_poll(fedling_worker* worker);

/* How long the board may sleep before the next poll, unless input comes. */
FEDLING_API uint32_t fedling_worker_idle_ms(const fedling_worker* worker);

/* After a run has ended, looks for the next. The model lasts until a leader sends a job. */
FEDLING_API void fedling_worker_rejoin(fedling_worker* worker);

/* The newest whole model, valid until the next poll. Between rounds that is the one which this
 * worker has just trained, and after the last, the federation's. While the one in memory is
 * arriving or training, it is the one in storage, or else the status is FEDLING_NO_MODEL. */
FEDLING_API fedling_status fedling_worker_model(const fedling_worker* worker, fedling_model* model);

/* `fedling_predict` with that model, in the worker's own memory. FEDLING_BUSY if training has
 * left too little of it. */
FEDLING_API fedling_status fedling_worker_predict(fedling_worker* worker, const float* features,
                                                  uint32_t feature_count, float* outputs,
                                                  uint32_t output_count);

/* The most of its memory that the worker has used or, after FEDLING_OUT_OF_MEMORY, asked for. */
FEDLING_API size_t fedling_worker_used_bytes(const fedling_worker* worker);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
