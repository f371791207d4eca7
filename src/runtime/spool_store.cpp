#include "runtime/spool_store.hpp"

namespace fedling {

void SpoolStore::guarded(const auto& action) noexcept {
    try {
        if (!failure_) action();
    } catch (...) {
        failure_ = std::current_exception();
    }
}

void SpoolStore::check() const {
    if (failure_) std::rethrow_exception(failure_);
}

Buffer SpoolStore::take_memory(std::size_t bytes) {
    if (spare_.empty() || spare_.back().bytes().size() != bytes) {
        spare_.clear();
        spare_.emplace_back().resize(bytes);
    }
    Buffer buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
}

std::uint64_t SpoolStore::take_extent(std::size_t bytes) {
    if (!file_) {
        file_.emplace(directory_.empty() ? std::filesystem::temp_directory_path() : directory_);
    }
    if (auto extent = free_extents_.extract(bytes)) return extent.mapped();
    file_bytes_ += bytes;
    return file_bytes_ - bytes;
}

bool SpoolStore::reserve(Key key, std::size_t bytes, bool urgent) noexcept {
    const bool fits = memory_in_use_ == 0 || memory_in_use_ + bytes <= memory_bytes_;
    if (!fits && !urgent) return false;
    guarded([&] {
        if (fits) {
            entries_[key] = {.bytes = bytes, .memory = take_memory(bytes)};
            memory_in_use_ += bytes;
        } else {
            entries_[key] = {.bytes = bytes, .file_offset = take_extent(bytes)};
        }
    });
    return true;
}

void SpoolStore::write(Key key, std::size_t offset, Bytes piece) noexcept {
    guarded([&] {
        const Entry& entry = entries_.at(key);
        if (entry.file_offset) return file_->write(*entry.file_offset + offset, piece);
        put(piece, entry.memory.bytes().subspan(offset));
    });
}

MutableBytes SpoolStore::memory_of(Key key) noexcept {
    MutableBytes memory;
    guarded([&] { memory = entries_.at(key).memory.bytes(); });
    return memory;
}

Bytes SpoolStore::load(Key key, std::size_t bytes) noexcept {
    Bytes result;
    guarded([&] {
        const Entry& entry = entries_.at(key);
        if (entry.file_offset) file_->read(*entry.file_offset, loaded_.resize(bytes));
        result = (entry.file_offset ? loaded_ : entry.memory).bytes().first(bytes);
    });
    return result;
}

void SpoolStore::release(Key key) noexcept {
    guarded([&] {
        Entry entry = std::move(entries_.extract(key).mapped());
        if (entry.file_offset) {
            free_extents_.emplace(entry.bytes, *entry.file_offset);
            return;
        }
        memory_in_use_ -= entry.bytes;
        if (!spare_.empty() && spare_.back().bytes().size() != entry.bytes) spare_.clear();
        spare_.push_back(std::move(entry.memory));
    });
}

}  // namespace fedling
