#define HWY_BASELINE_TARGETS (HWY_AVX3 | HWY_SCALAR)
#include "kernels/lanes_simd.hpp"

#include "kernels/kernel_table.hpp"
#include "kernels/targets/tables.hpp"

constinit const fedling::Kernels fedling::avx512_table = HWY_NAMESPACE::kernel_table("AVX-512");
