/* What the two Cortex-M boards share. */
#pragma once

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t*)(address))

/* Asks the emulator, or a debugger, to do something on the host. */
uintptr_t semihost(uint32_t operation, const void* argument);

/* Lets these interrupts end `wait_for_interrupt`. They stay masked, so no handler runs. */
void wake_on(uint32_t interrupts);
void wait_for_interrupt(void);
void forget_interrupts(void);

/* Under `-icount shift=0`, this counts instructions. */
uint64_t board_nanoseconds(void);

/* Fills in `slots` and `slot_bytes` from the linker script. */
void find_slots(fedling_storage* storage);
