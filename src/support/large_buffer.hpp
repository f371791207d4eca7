#pragma once

#include <cstddef>

namespace fedling {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// A hint to the system, which does nothing for less than a few megabytes.
void prefer_huge_pages(void* memory, std::size_t bytes) noexcept;

/// Reserves room in a string or a vector that a whole data set will fill. With ordinary pages,
/// their faults take about as long as parsing the file does.
template <typename Container>
void reserve_large(Container& container, std::size_t size) {
    container.reserve(size);
    prefer_huge_pages(container.data(), size * sizeof(typename Container::value_type));
}

template <typename Container>
[[nodiscard]] Container large_buffer(std::size_t size) {
    Container container;
    reserve_large(container, size);
    container.resize(size);
    return container;
}

}  // namespace fedling
