// Every aarch64 CPU has NEON, so there is nothing to dispatch. Highway would otherwise prefer SVE
// where the compiler has it, and a tile cannot hold vectors whose size is unknown.
#define HWY_BASELINE_TARGETS (HWY_NEON | HWY_SCALAR)
#include "kernels/lanes_simd.hpp"

#include "kernels/kernel_table.hpp"
#include "kernels/targets/tables.hpp"

constinit const fedling::Kernels fedling::neon_table = HWY_NAMESPACE::kernel_table("NEON");
