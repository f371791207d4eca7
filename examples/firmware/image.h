/* What one image is made of: whichever of these headers its folder holds. */
#pragma once

#include <fedling/fedling.h>

/* Written by hand. It may define IMAGE_NAME, IMAGE_MEMORY_BYTES and IMAGE_BUFFER_BYTES. */
#if __has_include("settings.h")
#include "settings.h"
#endif

/* From `fedling export-data`. */
#if __has_include("rows.h")
#include "rows.h"
#define IMAGE_ROWS (&rows)
#else
#define IMAGE_ROWS NULL
#endif

/* The same, for rows to test the final model on. */
#if __has_include("test_rows.h")
#include "test_rows.h"
#define IMAGE_TEST_ROWS (&test_rows)
#else
#define IMAGE_TEST_ROWS NULL
#endif

/* From `fedling export JOB`. It makes the image a leader. */
#if __has_include("job.h")
#include "job.h"
#define IMAGE_JOB (&job)
#else
#define IMAGE_JOB NULL
#endif

/* From `fedling export KEY`. */
#if __has_include("key.h")
#include "key.h"
#define IMAGE_KEY (&key)
#else
#define IMAGE_KEY NULL
#endif

#ifndef IMAGE_SPLIT
#define IMAGE_SPLIT NULL
#endif
#ifndef IMAGE_NAME
#define IMAGE_NAME NULL
#endif
#ifndef IMAGE_MEMORY_BYTES
#define IMAGE_MEMORY_BYTES BOARD_MEMORY_BYTES
#endif
/* An emulated UART holds the sender back, and so never overruns. */
#ifndef IMAGE_BUFFER_BYTES
#define IMAGE_BUFFER_BYTES 0
#endif
