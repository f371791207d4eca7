MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 3M
    STORAGE (r) : ORIGIN = 3M, LENGTH = 1M
    /* The board has more. This is what an Arduino Nano 33 BLE has. */
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 256K
}

image_is_for_an_emulator = ORIGIN(RAM);

INCLUDE sections.ld
