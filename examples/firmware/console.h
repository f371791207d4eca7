/* Progress and figures on the board's console, without printf, which would need a heap. */
#pragma once

#include "board.h"

/* Prints "NAME: VALUE" as a line. */
void print_figure(const char* name, size_t value);
void print_status(fedling_status status);
void print_event(void* context, const fedling_event* event);
void print_ram(void);

/* Prints how many rounds trained the model in storage and, given labelled rows, how many of them it
 * gets right. It overwrites `memory`. */
void print_stored_model(const fedling_data* test_rows, void* memory, size_t memory_bytes);
