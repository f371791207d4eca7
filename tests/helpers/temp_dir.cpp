#include "helpers/temp_dir.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include <fedling/support/files.hpp>

namespace fedling::test {

TempDir::TempDir() {
    std::string pattern = std::filesystem::temp_directory_path() / "fedling-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    path_ = pattern;
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::operator/(std::string_view name) const {
    return path_ / name;
}

std::string TempDir::write(std::string_view name, std::string_view contents) const {
    const std::filesystem::path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
}

std::string TempDir::read(std::string_view name) const {
    return read_file(path_ / name, largest_file_bytes);
}

bool TempDir::has(std::string_view name) const {
    return std::filesystem::exists(path_ / name);
}

}  // namespace fedling::test
