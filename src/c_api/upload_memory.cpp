#include "c_api/upload_memory.hpp"

#include <memory>

namespace fedling::c_api {

UploadMemory::UploadMemory(std::span<MutableBytes> entries, MutableBytes block, Key workers,
                           std::size_t summary_room) noexcept
    : entries_(entries),
      block_(block.first(block.size() / alignment * alignment)),
      workers_(workers),
      summary_room_(summary_room) {
    std::uninitialized_fill(entries.begin(), entries.end(), MutableBytes());
}

bool UploadMemory::reserve(Key key, std::size_t bytes, bool /*urgent*/) noexcept {
    const std::size_t size = aligned(bytes);
    if (size > block_.size()) return false;
    // A schema with long names may have left too little for both.
    std::size_t start = key < workers_ ? std::min(summary_room_, block_.size() - size) : 0;
    while (size <= block_.size() - start) {
        const auto in_the_way = std::find_if(entries_.begin(), entries_.end(), [&](auto entry) {
            return !entry.empty() && start_of(entry) < start + size &&
                   start < start_of(entry) + entry.size();
        });
        if (in_the_way == entries_.end()) {
            entries_[key] = block_.subspan(start, size);
            return true;
        }
        start = start_of(*in_the_way) + in_the_way->size();
    }
    return false;
}

void UploadMemory::write(Key key, std::size_t offset, Bytes piece) noexcept {
    std::copy(piece.begin(), piece.end(), entries_[key].data() + offset);
}

Bytes UploadMemory::load(Key key, std::size_t bytes) noexcept {
    return entries_[key].first(bytes);
}

MutableBytes UploadMemory::spare() const noexcept {
    std::size_t end = 0;
    for (const MutableBytes entry : entries_) {
        if (!entry.empty()) end = std::max(end, start_of(entry) + entry.size());
    }
    return block_.subspan(end);
}

MutableBytes UploadMemory::split_off(std::size_t bytes) noexcept {
    if (aligned(bytes) > spare().size()) return {};
    const MutableBytes end = block_.last(aligned(bytes));
    block_ = block_.first(block_.size() - end.size());
    return end.first(bytes);
}

}  // namespace fedling::c_api
