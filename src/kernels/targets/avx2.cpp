#define HWY_BASELINE_TARGETS (HWY_AVX2 | HWY_SCALAR)
#include "kernels/lanes_simd.hpp"

#include "kernels/kernel_table.hpp"
#include "kernels/targets/tables.hpp"

constinit const fedling::Kernels fedling::avx2_table = HWY_NAMESPACE::kernel_table("AVX2");
