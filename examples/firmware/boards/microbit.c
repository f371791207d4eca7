/* The BBC micro:bit's nRF51, a Cortex-M0 with 16 KiB of RAM, as QEMU emulates it. */

#include <string.h>

#include "cortex_m.h"

#define UART_START_RECEIVING REGISTER(0x40002000)
#define UART_START_SENDING REGISTER(0x40002008)
#define UART_RECEIVED REGISTER(0x40002108)
#define UART_SENT REGISTER(0x4000211C)
#define UART_INTERRUPTS REGISTER(0x40002304)
#define UART_ENABLE REGISTER(0x40002500)
#define UART_INPUT REGISTER(0x40002518)
#define UART_OUTPUT REGISTER(0x4000251C)
#define TIMER_START REGISTER(0x40008000)
#define TIMER_CAPTURE REGISTER(0x40008040)
#define TIMER_ALARM_RANG REGISTER(0x40008144)
#define TIMER_INTERRUPTS REGISTER(0x40008304)
#define TIMER_WIDTH REGISTER(0x40008508)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_CAPTURED REGISTER(0x40008540)
#define TIMER_ALARM REGISTER(0x40008544)
#define RANDOM_START REGISTER(0x4000D000)
#define RANDOM_STOP REGISTER(0x4000D004)
#define RANDOM_READY REGISTER(0x4000D100)
#define RANDOM_CORRECT_BIAS REGISTER(0x4000D504)
#define RANDOM_VALUE REGISTER(0x4000D508)
#define FLASH_READY REGISTER(0x4001E400)
#define FLASH_MODE REGISTER(0x4001E504)
#define FLASH_ERASE_PAGE REGISTER(0x4001E508)

enum { flash_read, flash_write, flash_erase, page_bytes = 1024 };

void board_start(void) {
    UART_ENABLE = 4;
    UART_INTERRUPTS = 1U << 2;
    UART_START_RECEIVING = 1;
    UART_START_SENDING = 1;
    TIMER_WIDTH = 3;     /* 32 bits. */
    TIMER_PRESCALER = 4; /* Microseconds. */
    TIMER_INTERRUPTS = 1U << 17;
    TIMER_START = 1;
    wake_on(1U << 2 | 1U << 8);
}

size_t board_send(void* context, const uint8_t* bytes, size_t size) {
    static bool is_sending;
    size_t sent = 0;
    while (sent < size && (!is_sending || UART_SENT)) {
        UART_SENT = 0;
        UART_OUTPUT = bytes[sent++];
        is_sending = true;
    }
    return sent;
}

size_t board_receive(void* context, uint8_t* buffer, size_t capacity) {
    size_t size = 0;
    while (size < capacity && UART_RECEIVED) {
        UART_RECEIVED = 0;
        buffer[size++] = (uint8_t)UART_INPUT;
    }
    return size;
}

static uint32_t read_timer(void) {
    TIMER_CAPTURE = 1;
    return TIMER_CAPTURED;
}

uint64_t board_nanoseconds(void) {
    static uint64_t microseconds;
    microseconds += (uint32_t)(read_timer() - (uint32_t)microseconds);
    return microseconds * 1000;
}

void board_sleep(uint32_t milliseconds) {
    if (milliseconds == 0) return;
    const uint32_t alarm = read_timer() + 10000;
    TIMER_ALARM = alarm;
    TIMER_ALARM_RANG = 0;
    forget_interrupts();
    if (!UART_RECEIVED && (int32_t)(alarm - read_timer()) > 0) wait_for_interrupt();
}

bool board_entropy(void* context, uint8_t* bytes, size_t size) {
    RANDOM_CORRECT_BIAS = 1;
    RANDOM_START = 1;
    for (size_t index = 0; index < size; ++index) {
        RANDOM_READY = 0;
        while (!RANDOM_READY) continue;
        bytes[index] = (uint8_t)RANDOM_VALUE;
    }
    RANDOM_STOP = 1;
    return true;
}

static void write_to_flash(uint32_t mode, volatile uint32_t* address, uint32_t word) {
    FLASH_MODE = mode;
    *address = word;
    while (!FLASH_READY) continue;
    FLASH_MODE = flash_read;
}

static bool erase(void* context, const uint8_t* slot, size_t size) {
    for (size_t offset = 0; offset < size; offset += page_bytes) {
        write_to_flash(flash_erase, &FLASH_ERASE_PAGE, (uint32_t)(slot + offset));
    }
    return true;
}

static bool write(void* context, const uint8_t* address, const uint8_t* block) {
    for (size_t offset = 0; offset < FEDLING_STORAGE_BLOCK_BYTES; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, block + offset, sizeof word);
        write_to_flash(flash_write, &REGISTER(address + offset), word);
    }
    return true;
}

const fedling_storage* board_storage(void) {
    static fedling_storage storage = {.erase = erase, .write = write};
    find_slots(&storage);
    return &storage;
}
