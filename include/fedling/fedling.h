/* Fedling's C API, for C99 and later and for any C++. See docs/firmware.md.
 *
 * It never allocates or blocks, and keeps no global state. Each object lives in memory that the
 * caller gives it, and needs no clean-up. */
#pragma once

#include <fedling/c_api/fixed.h>
#include <fedling/c_api/image.h>
#include <fedling/c_api/leader.h>
#include <fedling/c_api/predictor.h>
#include <fedling/c_api/trainer.h>
#include <fedling/c_api/worker.h>
