#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// The largest data or model file, before or after decompression: 16 GiB, or 1 GiB on 32 bits.
inline constexpr std::size_t largest_file_bytes = std::size_t{1} << (sizeof(void*) > 4 ? 34 : 30);

/// The bytes of a file or a pipe. Throws InputError if it is unreadable or larger than the limit.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes);

/// `bytes` decompressed if they are gzipped, or else as they are. `name` is for messages.
[[nodiscard]] std::string gunzip(std::string bytes, const std::string& name,
                                 std::size_t limit_bytes);

/// Writes a file and syncs it to the disk. Whenever the program, the power or the free space ends,
/// `path` holds either its earlier contents or all of `contents`. Throws RunError.
void replace_file(const std::filesystem::path& path, Bytes contents);

/// Adds to the end of a file, which is created if need be. Throws RunError.
void append_to_file(const std::filesystem::path& path, Bytes contents);

/// Keeps other runs out of a directory until it is destroyed or the process ends.
class DirectoryLock {
public:
    /// Creates the directory if need be. Throws InputError if it cannot, or the lock is taken.
    explicit DirectoryLock(const std::filesystem::path& directory);
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;
    ~DirectoryLock();

private:
    int descriptor_;
};

}  // namespace fedling
