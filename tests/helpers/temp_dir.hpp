#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fedling::test {

/// A new directory, which is removed with all that it holds.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    /// The path of `name` within it.
    [[nodiscard]] std::string operator/(std::string_view name) const;
    /// Writes a file, and returns its path.
    std::string write(std::string_view name, std::string_view contents) const;
    [[nodiscard]] std::string read(std::string_view name) const;
    [[nodiscard]] bool has(std::string_view name) const;

private:
    std::filesystem::path path_;
};

}  // namespace fedling::test
