/* Arm's MPS2 with a Cortex-M4F, as QEMU emulates it. It has no generator of random numbers. */

#include <string.h>

#include "cortex_m.h"

#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_CLEAR REGISTER(0x4000400C)
#define UART_DIVIDER REGISTER(0x40004010)
#define CLOCK_CONTROL REGISTER(0x40000000)
#define CLOCK_VALUE REGISTER(0x40000004)
#define CLOCK_RELOAD REGISTER(0x40000008)
#define ALARM_CONTROL REGISTER(0x40001000)
#define ALARM_RELOAD REGISTER(0x40001008)
#define ALARM_CLEAR REGISTER(0x4000100C)

enum { uart_full = 1, uart_has_byte = 2, ticks_a_second = 25000000 };

void board_start(void) {
    UART_DIVIDER = ticks_a_second / 115200;
    UART_CONTROL = 0xB; /* Transmit, receive, and interrupt on receiving. */
    (void)UART_DATA;    /* QEMU delivers nothing until this has been read once. */
    CLOCK_RELOAD = UINT32_MAX;
    CLOCK_CONTROL = 1;
    ALARM_RELOAD = ticks_a_second / 100;
    ALARM_CONTROL = 9; /* Run, and interrupt. */
    wake_on(1U << 0 | 1U << 9);
}

size_t board_send(void* context, const uint8_t* bytes, size_t size) {
    size_t sent = 0;
    while (sent < size && !(UART_STATE & uart_full)) UART_DATA = bytes[sent++];
    return sent;
}

size_t board_receive(void* context, uint8_t* buffer, size_t capacity) {
    size_t size = 0;
    while (size < capacity && UART_STATE & uart_has_byte) buffer[size++] = (uint8_t)UART_DATA;
    return size;
}

uint64_t board_nanoseconds(void) {
    static uint64_t ticks;
    ticks += (uint32_t)(~CLOCK_VALUE - (uint32_t)ticks);
    return ticks * 40;
}

void board_sleep(uint32_t milliseconds) {
    UART_CLEAR = 2;
    ALARM_CLEAR = 1;
    forget_interrupts();
    if (milliseconds > 0 && !(UART_STATE & uart_has_byte)) wait_for_interrupt();
}

/* The memory that code runs from can be written, and outlasts a reset. */

static bool erase(void* context, const uint8_t* slot, size_t size) {
    memset((uint8_t*)slot, 0xFF, size);
    return true;
}

static bool write(void* context, const uint8_t* address, const uint8_t* block) {
    memcpy((uint8_t*)address, block, FEDLING_STORAGE_BLOCK_BYTES);
    return true;
}

const fedling_storage* board_storage(void) {
    static fedling_storage storage = {.erase = erase, .write = write};
    find_slots(&storage);
    return &storage;
}
