#pragma once

#include <cstddef>
#include <memory>

#include <fedling/spec/bytes.hpp>

#include "support/large_buffer.hpp"

namespace fedling {

/// Memory for the core, aligned for any number. It is not cleared, so pages that are never used
/// cost nothing.
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(std::size_t size)
        : data_(std::make_unique_for_overwrite<std::byte[]>(size)), size_(size) {}

    [[nodiscard]] MutableBytes bytes() const noexcept { return {data_.get(), data_ ? size_ : 0}; }

    /// For memory that will all be used. Loses the contents if the size changes.
    MutableBytes resize(std::size_t size) {
        if (size != bytes().size()) {
            *this = Buffer(size);
            prefer_huge_pages(data_.get(), size);
        }
        return bytes();
    }

private:
    std::unique_ptr<std::byte[]> data_;
    std::size_t size_ = 0;
};

}  // namespace fedling
