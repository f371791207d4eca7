#pragma once

#include "kernels/kernels.hpp"

/// Each file in this folder compiles the same kernels for one instruction set.
namespace fedling {

extern const Kernels avx512_table;
extern const Kernels avx2_table;
extern const Kernels ssse3_table;
extern const Kernels neon_table;
extern const Kernels scalar_table;

}  // namespace fedling
