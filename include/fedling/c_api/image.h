#pragma once

#include <fedling/c_api/common.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef enum fedling_pixels {
    FEDLING_PIXELS_GREY,
    FEDLING_PIXELS_RGB,
    FEDLING_PIXELS_RGB565_BIG,   /* The high byte first, as an OV7670 or OV7675 sends it. */
    FEDLING_PIXELS_RGB565_LITTLE /* As in an array of uint16_t. */
} fedling_pixels;

/* A job's data.image.fit. */
typedef enum fedling_fit { FEDLING_FIT_STRETCH, FEDLING_FIT_CROP } fedling_fit;

/* A camera's frame, row by row. */
typedef struct fedling_frame {
    const void* pixels;
    uint16_t height;
    uint16_t width;
    uint8_t format; /* A fedling_pixels. */
} fedling_frame;

/* Resizes a frame to `shape`, such as a model's `input`: {height, width, 1 for grey or 3}. It gives
 * the values, from 0 to 255, that a PC reads from a file of the same frame. `count` is the room in
 * `values`, which must be just what the shape needs. */
FEDLING_API fedling_status fedling_frame_to_floats(const fedling_frame* frame,
                                                   const uint32_t shape[3], fedling_fit fit,
                                                   float* values, uint32_t count);
/* The same as bytes, in which `fedling_data` keeps rows in a quarter of the memory. */
FEDLING_API fedling_status fedling_frame_to_bytes(const fedling_frame* frame,
                                                  const uint32_t shape[3], fedling_fit fit,
                                                  uint8_t* values, uint32_t count);

#define FEDLING_FRAME_HEADER_BYTES 17

/* Writes what `fedling capture` expects before a frame's pixels. Returns the size of those in
 * bytes, or 0 if the frame is not valid or has over 16 MiB. */
FEDLING_API size_t fedling_frame_header(const fedling_frame* frame,
                                        uint8_t header[FEDLING_FRAME_HEADER_BYTES]);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
