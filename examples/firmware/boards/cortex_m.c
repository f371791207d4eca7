/* Start-up, sleep and a console for any Cortex-M. */

#include "cortex_m.h"

#include <string.h>

/* From sections.ld. */
extern uint8_t data_image[], data_start[], data_end[], bss_start[], storage_start[], storage_end[];
extern uint32_t bss_end[], stack_top[];
extern void (*constructors_start[])(void), (*constructors_end[])(void);

int main(void);

static const uint32_t unused_stack = 0x5AC3A53C;

static void fault(void) {
    board_print("hard fault\n");
    board_exit(3);
}

void reset(void) {
    __asm__ volatile("cpsid i");
#ifdef __ARM_FP
    REGISTER(0xE000ED88) |= 0xFU << 20; /* Turns the floating-point unit on. */
    __asm__ volatile("dsb\n isb");
#endif
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)((uint8_t*)bss_end - bss_start));
    uint32_t* stack;
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    for (volatile uint32_t* word = bss_end; word < stack; ++word) *word = unused_stack;
    for (void (**call)(void) = constructors_start; call < constructors_end; ++call) (*call)();
    board_exit(main());
}

/* A micro:bit v2 refuses an image whose last three of these are 0, as being for a v1. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t* stack;
    void (*handlers[6])(void);
} vectors = {stack_top, {reset, fault, fault, fault, fault, fault}};

size_t board_static_bytes(void) {
    return (size_t)((uint8_t*)bss_end - data_start);
}

size_t board_stack_bytes(void) {
    const uint32_t* word = bss_end;
    while (*word == unused_stack) ++word;
    return (size_t)(stack_top - word) * sizeof *word;
}

uintptr_t semihost(uint32_t operation, const void* argument) {
    register uintptr_t result __asm__("r0") = operation;
    register const void* block __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}

void board_print(const char* text) {
    semihost(0x04, text);
}

void board_exit(int status) {
    const uint32_t application_exit[] = {0x20026, (uint32_t)status};
    semihost(0x20, application_exit);
    __builtin_trap();
}

uint32_t board_milliseconds(void* context) {
    return (uint32_t)(board_nanoseconds() / 1000000);
}

void wake_on(uint32_t interrupts) {
    REGISTER(0xE000E100) = interrupts;
}

void wait_for_interrupt(void) {
    __asm__ volatile("wfi");
}

void forget_interrupts(void) {
    REGISTER(0xE000E280) = UINT32_MAX;
}

void find_slots(fedling_storage* storage) {
    storage->slot_bytes = (size_t)(storage_end - storage_start) / 2;
    storage->slots[0] = storage_start;
    storage->slots[1] = storage_start + storage->slot_bytes;
}
