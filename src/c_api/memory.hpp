#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <fedling/c_api/common.h>
#include <fedling/c_api/footprint.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling::c_api {

/// Hands out the caller's memory from the front. Past its end it only counts, so that one check
/// after several requests tells whether they fitted, and how much they would have needed.
class Memory {
public:
    Memory() noexcept = default;
    explicit Memory(MutableBytes bytes) noexcept : bytes_(bytes) {}
    Memory(void* start, std::size_t size) noexcept : bytes_(static_cast<std::byte*>(start), size) {}

    [[nodiscard]] bool is_usable() const noexcept {
        return bytes_.data() != nullptr &&
               reinterpret_cast<std::uintptr_t>(bytes_.data()) % alignment == 0;
    }

    /// The elements are not constructed. There are none if they do not fit.
    template <typename T = std::byte>
    std::span<T> take(std::size_t count) noexcept {
        const std::size_t start = aligned(used_);
        // A peer chooses some of the sizes, so the sum must not wrap.
        constexpr std::size_t most = SIZE_MAX / 2;
        used_ =
            start < most && count < (most - start) / sizeof(T) ? start + count * sizeof(T) : most;
        if (!fits()) return {};
        return {reinterpret_cast<T*>(bytes_.data() + start), count};
    }

    /// What has not been taken.
    [[nodiscard]] MutableBytes rest() const noexcept {
        return bytes_.subspan(std::min(aligned(used_), bytes_.size()));
    }
    [[nodiscard]] bool fits() const noexcept { return used_ <= bytes_.size(); }
    [[nodiscard]] std::size_t used() const noexcept { return used_; }
    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
    /// Takes back everything since `used()` gave this number.
    void rewind(std::size_t used) noexcept { used_ = used; }

private:
    MutableBytes bytes_;
    std::size_t used_ = 0;
};

/// Takes the bytes of a binary form, and has `write(ByteWriter&)` fill them.
Bytes write_into(Memory& memory, const auto& write) noexcept {
    ByteWriter counter;
    write(counter);
    const MutableBytes bytes = memory.take(counter.size());
    ByteWriter writer(bytes);
    write(writer);
    return bytes;
}

}  // namespace fedling::c_api
