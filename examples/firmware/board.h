/* What each file in boards/ provides. Fedling itself needs only the first five. */
#pragma once

#include <fedling/fedling.h>

FEDLING_API size_t board_send(void* context, const uint8_t* bytes, size_t size);
FEDLING_API size_t board_receive(void* context, uint8_t* buffer, size_t capacity);
FEDLING_API uint32_t board_milliseconds(void* context);
FEDLING_API bool board_entropy(void* context, uint8_t* bytes, size_t size);
/* NULL if it has none. */
FEDLING_API const fedling_storage* board_storage(void);

FEDLING_API void board_start(void);
/* Returns when input comes, and no later than about `milliseconds` from now. */
FEDLING_API void board_sleep(uint32_t milliseconds);
FEDLING_API void board_print(const char* text);
FEDLING_API void board_exit(int status) __attribute__((noreturn));

/* RAM in use: variables, and the deepest that the stack has been. 0 under an operating system. */
FEDLING_API size_t board_static_bytes(void);
FEDLING_API size_t board_stack_bytes(void);
