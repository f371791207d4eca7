#include <fedling/spec/scaling.hpp>

#include <cmath>

namespace fedling {

void Moments::merge(const Moments& other) noexcept {
    if (other.count == 0) return;
    const auto own_count = static_cast<double>(count);
    count += other.count;
    const double share = static_cast<double>(other.count) / static_cast<double>(count);
    const double gap = other.mean - mean;
    mean += gap * share;
    m2 += other.m2 + gap * gap * own_count * share;
}

Scaling Moments::standardization() const noexcept {
    if (count == 0) return {};
    const double deviation = std::sqrt(m2 / static_cast<double>(count));
    // A spread far below float32's resolution at the mean is rounding, not variation.
    const bool constant = deviation <= std::abs(mean) * 1e-12 + 1e-30;
    return {.offset = static_cast<float>(mean),
            .factor = constant ? 1.0F : static_cast<float>(1 / deviation)};
}

}  // namespace fedling
