/* Entropy for an emulated board that has none, from the host that runs the emulator. */

#include "cortex_m.h"

/* Only an emulated board's linker script defines this, so no other image can link this file. */
extern const volatile uint8_t image_is_for_an_emulator;

bool board_entropy(void* context, uint8_t* bytes, size_t size) {
    enum { open = 0x01, close = 0x02, read = 0x06 };
    static const char path[] = "/dev/urandom";
    (void)image_is_for_an_emulator;

    const uintptr_t to_open[] = {(uintptr_t)path, 1 /* "rb" */, sizeof path - 1};
    const uintptr_t file = semihost(open, to_open);
    if (file == UINTPTR_MAX) return false;
    const uintptr_t to_read[] = {file, (uintptr_t)bytes, size};
    const uintptr_t missing = semihost(read, to_read);
    semihost(close, &file);
    return missing == 0;
}
