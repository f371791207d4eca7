#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include <fedling/federation/upload_store.hpp>

#include "runtime/buffer.hpp"
#include "runtime/spool_file.hpp"

namespace fedling {

/// Keeps uploads in a bounded amount of memory, and urgent ones beyond that on disk.
class SpoolStore final : public UploadStore {
public:
    /// An empty `directory` stands for the system's temporary one.
    SpoolStore(std::size_t memory_bytes, std::filesystem::path directory)
        : memory_bytes_(memory_bytes), directory_(std::move(directory)) {}

    [[nodiscard]] bool reserve(Key key, std::size_t bytes, bool urgent) noexcept override;
    void write(Key key, std::size_t offset, Bytes piece) noexcept override;
    [[nodiscard]] MutableBytes memory_of(Key key) noexcept override;
    [[nodiscard]] Bytes load(Key key, std::size_t bytes) noexcept override;
    void release(Key key) noexcept override;

    /// Throws if the disk has failed. Nothing loaded since then can be trusted.
    void check() const;

private:
    struct Entry {
        std::size_t bytes = 0;
        Buffer memory;
        std::optional<std::uint64_t> file_offset;
    };

    Buffer take_memory(std::size_t bytes);
    std::uint64_t take_extent(std::size_t bytes);
    void guarded(const auto& action) noexcept;

    std::size_t memory_bytes_;
    std::filesystem::path directory_;
    std::unordered_map<Key, Entry> entries_;
    std::size_t memory_in_use_ = 0;
    std::vector<Buffer> spare_;  // Of one size. Reusing them spares the page faults.

    std::optional<SpoolFile> file_;
    std::uint64_t file_bytes_ = 0;
    std::multimap<std::size_t, std::uint64_t> free_extents_;  // Offsets by size.
    Buffer loaded_;
    std::exception_ptr failure_;
};

}  // namespace fedling
