#include "runtime/feature_store.hpp"

#include <unistd.h>

#include <algorithm>

namespace fedling {

std::size_t FeatureStore::usual_limit_bytes() noexcept {
    const auto pages = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES));
    const std::uint64_t memory = pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    return static_cast<std::size_t>(std::min<std::uint64_t>(memory / 4, 1U << 30));
}

Lesson FeatureStore::shorten(const Lesson& whole, MutableBytes arena, Executor* executor,
                             const std::function<bool()>& goes_on) {
    constexpr std::uint32_t slice_rows = 256;
    if (!cache_) {
        const std::uint32_t rows = whole.samples.size();
        const std::uint64_t bytes = FrozenCache::memory_bytes(whole.plan, rows, has_labels_);
        if (bytes == 0 || bytes > limit_bytes_) return whole;
        cache_.emplace(whole.plan, rows, has_labels_,
                       memory_.resize(static_cast<std::size_t>(bytes)));
    }
    while (!cache_->is_full()) {
        if (goes_on && !goes_on()) return whole;
        cache_->fill(whole.samples, whole.parameters, arena, slice_rows, executor);
    }
    return {cache_->plan(), cache_->trainable(whole.parameters), cache_->samples()};
}

}  // namespace fedling
