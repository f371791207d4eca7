#pragma once

#include <cstddef>
#include <span>

#include <fedling/spec/assert.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Cuts arrays out of the caller's memory. Given none, it only adds up their sizes.
class Carver {
public:
    explicit Carver(MutableBytes memory = {}) noexcept : memory_(memory) {}

    /// The elements are not constructed, so memory that is never used is never touched.
    template <typename T>
    [[nodiscard]] std::span<T> take(std::size_t count) noexcept {
        const std::size_t start = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
        used_ = start + count * sizeof(T);
        if (memory_.empty()) return {};
        FEDLING_ASSERT(used_ <= memory_.size());
        return {reinterpret_cast<T*>(memory_.data() + start), count};
    }

    [[nodiscard]] std::size_t used() const noexcept { return used_; }

private:
    MutableBytes memory_;
    std::size_t used_ = 0;
};

}  // namespace fedling
