#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Working memory for a `Trainer`, a `Stage` or a `Predictor` on a PC. A large one asks for huge
/// pages, with which weights that would just fit in the cache really do.
class Arena {
public:
    Arena() = default;
    explicit Arena(std::size_t size);

    [[nodiscard]] MutableBytes bytes() const noexcept { return {data_.get(), data_ ? size_ : 0}; }

private:
    struct Release {
        std::align_val_t alignment;
        void operator()(std::byte* data) const noexcept { ::operator delete(data, alignment); }
    };

    std::unique_ptr<std::byte, Release> data_;
    std::size_t size_ = 0;
};

}  // namespace fedling
