#include "kernels/lanes_scalar.hpp"

#include "kernels/kernel_table.hpp"
#include "kernels/targets/tables.hpp"

constinit const fedling::Kernels fedling::scalar_table = scalar::kernel_table("scalar");
