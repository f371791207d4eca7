#include <fedling/support/arena.hpp>

#include "support/large_buffer.hpp"

namespace fedling {

Arena::Arena(std::size_t size) : size_(size) {
    constexpr std::size_t line_bytes = 64;
    const std::size_t unit = size > huge_page_bytes / 4 ? huge_page_bytes : line_bytes;
    const std::size_t whole_units = (size + unit - 1) / unit * unit;
    const std::align_val_t alignment{unit};
    data_ = {static_cast<std::byte*>(::operator new(whole_units, alignment)), Release{alignment}};
    prefer_huge_pages(data_.get(), whole_units);
}

}  // namespace fedling
