#include "support/large_buffer.hpp"

#include <sys/mman.h>

#include <memory>

namespace fedling {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
    if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) != nullptr) {
        madvise(memory, bytes - bytes % huge_page_bytes, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace fedling
