/* A leader for one run, on any board, with a worker on its line. Given rows, it trains too. */

#include "console.h"
#include "image.h"

static FEDLING_MEMORY(memory, IMAGE_MEMORY_BYTES);

int main(void) {
    board_start();
    const fedling_port port = {
        .send = board_send, .receive = board_receive, .buffer_bytes = IMAGE_BUFFER_BYTES};
    const fedling_leader_config config = {.job = IMAGE_JOB,
                                          .key = IMAGE_KEY,
                                          .data = IMAGE_ROWS,
                                          .name = IMAGE_NAME,
                                          .ports = &port,
                                          .port_count = 1,
                                          .board = {.milliseconds = board_milliseconds,
                                                    .entropy = board_entropy,
                                                    .on_event = print_event,
                                                    .storage = board_storage()}};
    print_figure("leader bytes", fedling_leader_bytes(&config));

    fedling_leader* leader;
    fedling_status status = fedling_leader_init(&leader, &config, memory, IMAGE_MEMORY_BYTES);
    if (status == FEDLING_OK) {
        while ((status = fedling_leader_poll(leader)) == FEDLING_BUSY) {
            board_sleep(fedling_leader_idle_ms(leader));
        }
    }
    print_status(status);
    print_stored_model(IMAGE_TEST_ROWS, memory, sizeof memory);
    print_ram();
    return status != FEDLING_OK;
}
