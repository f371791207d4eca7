/* A process as a board, such as on a Raspberry Pi. Its line is its standard input and output. */

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "board.h"

static bool is_ready(int descriptor, short event, int milliseconds) {
    struct pollfd wanted = {.fd = descriptor, .events = event};
    return poll(&wanted, 1, milliseconds) > 0;
}

size_t board_send(void* context, const uint8_t* bytes, size_t size) {
    const ssize_t sent =
        is_ready(STDOUT_FILENO, POLLOUT, 0) ? write(STDOUT_FILENO, bytes, size) : 0;
    return sent > 0 ? (size_t)sent : 0;
}

size_t board_receive(void* context, uint8_t* buffer, size_t capacity) {
    if (!is_ready(STDIN_FILENO, POLLIN, 0)) return 0;
    const ssize_t size = read(STDIN_FILENO, buffer, capacity);
    if (size > 0) return (size_t)size;
    board_print("the line has closed\n");
    board_exit(1);
}

uint32_t board_milliseconds(void* context) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000 + (uint32_t)(now.tv_nsec / 1000000);
}

bool board_entropy(void* context, uint8_t* bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

const fedling_storage* board_storage(void) {
    return NULL;
}

void board_start(void) {}

void board_sleep(uint32_t milliseconds) {
    is_ready(STDIN_FILENO, POLLIN, (int)milliseconds);
}

void board_print(const char* text) {
    fputs(text, stderr);
}

void board_exit(int status) {
    exit(status);
}

size_t board_static_bytes(void) {
    return 0;
}

size_t board_stack_bytes(void) {
    return 0;
}
