/* A worker for one run, on any board. It trains whatever model the leader sends. */

#include "console.h"
#include "image.h"

static FEDLING_MEMORY(memory, IMAGE_MEMORY_BYTES);

static fedling_status start(fedling_worker** worker) {
    const fedling_worker_config config = {
        .name = IMAGE_NAME,
        .key = IMAGE_KEY,
        .data = IMAGE_ROWS,
        .port = {.send = board_send, .receive = board_receive, .buffer_bytes = IMAGE_BUFFER_BYTES},
        .board = {.milliseconds = board_milliseconds,
                  .entropy = board_entropy,
                  .on_event = print_event,
                  .storage = board_storage()},
        .split = IMAGE_SPLIT};
    return fedling_worker_init(worker, &config, memory, IMAGE_MEMORY_BYTES);
}

int main(void) {
    board_start();
    print_stored_model(IMAGE_TEST_ROWS, memory, sizeof memory);

    fedling_worker* worker;
    fedling_status status = start(&worker);
    if (status == FEDLING_OK) {
        while ((status = fedling_worker_poll(worker)) == FEDLING_BUSY) {
            board_sleep(fedling_worker_idle_ms(worker));
        }
        print_figure("worker bytes", fedling_worker_used_bytes(worker));
    }
    print_status(status);
    print_stored_model(IMAGE_TEST_ROWS, memory, sizeof memory);
    print_ram();
    return status != FEDLING_OK;
}
