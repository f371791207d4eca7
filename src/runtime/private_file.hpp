#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <fedling/link/key.hpp>

/// Files that hold a secret. They pass through no stream buffer, and only their owner can open
/// them.
namespace fedling {

/// Text that is wiped when it is destroyed.
struct PrivateText {
    ~PrivateText() { wipe(std::as_writable_bytes(std::span(text))); }

    std::string text;
};

[[nodiscard]] PrivateText read_private_file(const std::filesystem::path& path,
                                            std::size_t limit_bytes);

/// Each syncs the file to the disk. An existing file is never replaced.
void create_private_file(const std::filesystem::path& path, std::string_view contents);
void append_private_line(const std::filesystem::path& path, const std::string& line,
                         std::size_t limit_bytes);

}  // namespace fedling
