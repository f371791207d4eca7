#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct zip;  // NOLINT(readability-identifier-naming): libzip's name for it.

namespace fedling {

/// A zip file that is in memory, and is borrowed. Throws InputError, which names `file`.
class ZipArchive {
public:
    ZipArchive(std::string_view bytes, std::string file);

    [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }
    /// The contents of the entry at this place in `names()`.
    [[nodiscard]] std::string read(std::size_t index, std::size_t limit_bytes) const;

private:
    [[noreturn]] void damaged() const;

    std::string file_;
    std::size_t size_;
    std::unique_ptr<zip, void (*)(zip*)> zip_;
    std::vector<std::string> names_;
};

[[nodiscard]] bool is_zip(std::string_view bytes) noexcept;

}  // namespace fedling
