/* A leader, with a port for each worker. It may hold data and train too. */
#pragma once

#include <fedling/c_api/data.h>
#include <fedling/c_api/port.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

enum { FEDLING_FEDAVG, FEDLING_REPLACE };
enum { FEDLING_BY_EXAMPLES, FEDLING_EQUALLY };
enum { FEDLING_FLOAT32, FEDLING_FLOAT16, FEDLING_INT8, FEDLING_COMPACT };

/* The members mean what they do in a job file. */
typedef struct fedling_federation {
    uint32_t workers; /* A leader with data is one of them. */
    uint32_t rounds;
    uint32_t local_epochs;
    float fraction;
    uint8_t strategy;
    uint8_t weighting;
    float quorum;
    int64_t round_deadline_ms;
    int64_t worker_timeout_ms;
    int64_t abandon_after_ms;
    uint8_t codec;
    float compact_step; /* 0 for the default. */
} fedling_federation;

/* How the leader makes a schema of what the workers say about their rows. */
typedef struct fedling_schema_rules {
    bool regression;
    bool standardize_features;
    bool standardize_targets;
    bool fill_missing;
    float divide_by;
    const char* const* classes; /* NULL for all that the workers have, sorted. */
    uint32_t class_count;
} fedling_schema_rules;

/* `fedling export JOB` writes one. */
typedef struct fedling_job {
    uint64_t seed;
    /* Given parameters, the run starts from them. Given a schema, it keeps that. */
    fedling_model model;
    fedling_training training;
    fedling_federation federation;
    fedling_schema_rules rules;
    /* Tells `fedling worker` how to read its file. Boards need none. */
    const uint8_t* recipe;
    uint32_t recipe_bytes;
} fedling_job;

/* The defaults of a job file, and no model. */
FEDLING_API fedling_job fedling_default_job(void);

typedef struct fedling_leader fedling_leader;

/* It is copied, and so are the ports. What else it points to is borrowed. */
typedef struct fedling_leader_config {
    const fedling_job* job;
    const fedling_key* key;   /* The fleet's, or NULL for plain text on serial lines. */
    const fedling_data* data; /* NULL if the leader does not train. */
    const char* name;         /* Its name as a worker; NULL for "leader". */
    const fedling_port* ports;
    uint32_t port_count;
    fedling_board board;
} fedling_leader_config;

/* Enough memory if no column or class has a name of over 15 bytes, or 0 if `config` is invalid.
 * With more, several workers can upload at once. */
FEDLING_API size_t fedling_leader_bytes(const fedling_leader_config* config);

/* If storage holds a round of the same job, the run goes on from there. */
FEDLING_API fedling_status fedling_leader_init(fedling_leader** leader,
                                               const fedling_leader_config* config, void* memory,
                                               size_t memory_bytes);

/* Each of these is as for a worker. A leader has a whole model from the start of round 1. */
FEDLING_API fedling_status fedling_leader_poll(fedling_leader* leader);
FEDLING_API uint32_t fedling_leader_idle_ms(const fedling_leader* leader);
FEDLING_API fedling_status fedling_leader_model(const fedling_leader* leader, fedling_model* model);
FEDLING_API fedling_status fedling_leader_predict(fedling_leader* leader, const float* features,
                                                  uint32_t feature_count, float* outputs,
                                                  uint32_t output_count);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
