/* Training on one device, with no federation. */
#pragma once

#include <fedling/c_api/data.h>
#include <fedling/c_api/model.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct fedling_trainer fedling_trainer;

/* The memory for the parameters and their training, or 0 if the model or a setting is invalid.
 * Floats that need no scaling are read where they lie, and take less; NULL allows for any data. */
FEDLING_API size_t fedling_trainer_bytes(const fedling_model* model,
                                         const fedling_training* training,
                                         const fedling_data* data);

/* Starts from a copy of the model's parameters or, if it has none, from `seed`, which also decides
 * the order of the rows. `model` and `data` are borrowed. */
FEDLING_API fedling_status fedling_trainer_init(fedling_trainer** trainer,
                                                const fedling_model* model,
                                                const fedling_training* training,
                                                const fedling_data* data, uint32_t seed,
                                                void* memory, size_t memory_bytes);

/* Trains on about `samples` more rows. Returns FEDLING_BUSY within an epoch and FEDLING_OK at its
 * end; the next call begins another. After any other status the parameters are of no use. */
FEDLING_API fedling_status fedling_train(fedling_trainer* trainer, uint32_t samples);

/* The latest epoch, with each row scored just before it was learnt from. */
FEDLING_API fedling_score fedling_trainer_score(const fedling_trainer* trainer);

/* A view of the model, which is up to date at the end of each epoch. */
FEDLING_API fedling_model fedling_trainer_model(const fedling_trainer* trainer);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
