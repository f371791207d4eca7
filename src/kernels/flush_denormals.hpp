#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace fedling {

/// Treats denormal floats as zero on this thread, for as long as it lives. Decaying optimiser state
/// reaches them in ordinary training, and on x86 each costs about a hundred cycles. Arm handles
/// them at full speed.
class FlushDenormals {
public:
#ifdef __SSE2__
    FlushDenormals() noexcept { _mm_setcsr(saved_ | flush_results | flush_operands); }
    ~FlushDenormals() { _mm_setcsr(saved_); }

private:
    static constexpr std::uint32_t flush_results = 0x8000;
    static constexpr std::uint32_t flush_operands = 0x0040;
    std::uint32_t saved_ = _mm_getcsr();
#endif
};

}  // namespace fedling
