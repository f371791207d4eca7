#define HWY_BASELINE_TARGETS (HWY_SSSE3 | HWY_SCALAR)
#include "kernels/lanes_simd.hpp"

#include "kernels/kernel_table.hpp"
#include "kernels/targets/tables.hpp"

constinit const fedling::Kernels fedling::ssse3_table = HWY_NAMESPACE::kernel_table("SSSE3");
