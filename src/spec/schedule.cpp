#include <fedling/spec/schedule.hpp>

#include <algorithm>
#include <limits>
#include <numbers>

namespace fedling {
namespace {

float power(float base, std::uint32_t exponent) noexcept {
    float result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) {
        if (exponent % 2 == 1) result *= base;
    }
    return result;
}

/// The sine of `share` of a right angle, by its series.
float quarter_sine(float share) noexcept {
    const float x = share * std::numbers::pi_v<float> / 2;
    float sum = 1;
    for (const float divisor : {110.0F, 72.0F, 42.0F, 20.0F, 6.0F}) sum = 1 - sum * x * x / divisor;
    return x * sum;
}

}  // namespace

float Schedule::share_at(std::uint32_t step, std::uint32_t steps) const noexcept {
    if (step <= warmup) return static_cast<float>(step) / static_cast<float>(warmup + 1);
    const float left = static_cast<float>(steps - step + 1) / static_cast<float>(steps - warmup);
    float decay = 1;
    switch (type) {
        case ScheduleType::constant: return 1;
        case ScheduleType::exponential: decay = power(factor, (step - warmup - 1) / every); break;
        case ScheduleType::linear: decay = left; break;
        case ScheduleType::cosine: decay = power(quarter_sine(left), 2); break;
    }
    return std::clamp(floor + (1 - floor) * decay, std::numeric_limits<float>::min(), 1.0F);
}

}  // namespace fedling
