// A stand-in for the camera's library. It sees red above and blue below.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): the library's names.
enum { RGB565 = 2, QQVGA = 4 };

struct OV767X {
    static int begin(int /*resolution*/, int /*format*/, int /*frames_per_second*/) { return 1; }
    static void readFrame(void* buffer) {
        auto* bytes = static_cast<uint8_t*>(buffer);
        for (int pixel = 0; pixel < 120 * 160; ++pixel) {
            *bytes++ = pixel < 60 * 160 ? 0xF8 : 0x00;
            *bytes++ = pixel < 60 * 160 ? 0x00 : 0x1F;
        }
    }
};

static const OV767X Camera{};
// NOLINTEND(readability-identifier-naming, performance-enum-size)
