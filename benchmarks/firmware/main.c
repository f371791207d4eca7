/* Trains a job's model for one epoch through the C API, and prints what that took. */

#include "boards/cortex_m.h"
#include "console.h"
#include "image.h"

static FEDLING_MEMORY(memory, IMAGE_MEMORY_BYTES);
static fedling_trainer* trainer;

/* Kept out of `main`, whose frame counts towards the stack of training. */
__attribute__((noinline)) static fedling_status start(const fedling_job* wanted) {
    return fedling_trainer_init(&trainer, &wanted->model, &wanted->training, IMAGE_ROWS, 1, memory,
                                IMAGE_MEMORY_BYTES);
}

__attribute__((noinline)) static void report(const fedling_job* wanted, uint32_t instructions) {
    print_ram();
    print_figure("instructions a sample", instructions / fedling_trainer_score(trainer).samples);
    print_figure("training bytes",
                 fedling_trainer_bytes(&wanted->model, &wanted->training, IMAGE_ROWS));
    print_figure("inference bytes", fedling_predictor_bytes(&wanted->model));
}

int main(void) {
    board_start();
    fedling_status status = start(IMAGE_JOB);
    const uint32_t before = (uint32_t)board_nanoseconds();
    if (status == FEDLING_OK) status = fedling_train(trainer, UINT32_MAX);
    if (status == FEDLING_OK) report(IMAGE_JOB, (uint32_t)board_nanoseconds() - before);
    print_status(status);
    return status != FEDLING_OK;
}
