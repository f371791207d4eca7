#include <fedling/kernels/targets.hpp>

#include <initializer_list>
#include <utility>

#include "kernels/targets/tables.hpp"

namespace fedling {

const Kernels& scalar_kernels() noexcept {
    return scalar_table;
}

const Kernels* supported_kernels(std::size_t rank) noexcept {
#ifdef FEDLING_X86_KERNELS
    __builtin_cpu_init();  // This may run from a static constructor, before the runtime's own.
    const bool ssse3 = __builtin_cpu_supports("ssse3");
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    for (const auto& [supported, table] :
         {std::pair{avx512, &avx512_table}, std::pair{avx2, &avx2_table},
          std::pair{ssse3, &ssse3_table}}) {
        if (supported && rank-- == 0) return table;
    }
#elif defined(FEDLING_NEON_KERNELS)
    if (rank-- == 0) return &neon_table;
#endif
    return rank == 0 ? &scalar_table : nullptr;
}

std::string_view name_of(const Kernels& kernels) noexcept {
    return kernels.name;
}

}  // namespace fedling
