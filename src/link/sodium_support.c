/* What libsodium's primitives need from the rest of it, whose own versions share their files with
 * code that wants a heap and an operating system. They are weak, and so give way to a whole
 * libsodium. */

#include <stddef.h>

__attribute__((weak)) void sodium_memzero(void* bytes, size_t size) {
    volatile unsigned char* const byte = bytes;
    for (size_t index = 0; index < size; ++index) byte[index] = 0;
}

__attribute__((weak)) void sodium_misuse(void) {
    __builtin_trap();
}

/* Only functions that Fedling does not call refer to the rest. */

__attribute__((weak, alias("sodium_misuse"))) void randombytes_buf(void);
__attribute__((weak, alias("sodium_misuse"))) void sodium_memcmp(void);
__attribute__((weak, alias("sodium_misuse"))) void sodium_is_zero(void);
__attribute__((weak, alias("sodium_misuse"))) void fedling_sodium_left_out(void);
