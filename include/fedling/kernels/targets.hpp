#pragma once

#include <cstddef>
#include <string_view>

namespace fedling {

/// The arithmetic, compiled for one instruction set.
struct Kernels;

/// The kernels that microcontrollers run. A plan made with them has the same size on any machine.
[[nodiscard]] const Kernels& scalar_kernels() noexcept;

/// The kernels that this CPU can run, fastest first; null past the last.
[[nodiscard]] const Kernels* supported_kernels(std::size_t rank = 0) noexcept;

/// The instruction set, such as "AVX2".
[[nodiscard]] std::string_view name_of(const Kernels& kernels) noexcept;

}  // namespace fedling
