#pragma once

#include <cstdint>
#include <filesystem>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// A scratch file with no name, so that not even a crash leaves it behind. Throws RunError.
class SpoolFile {
public:
    explicit SpoolFile(std::filesystem::path directory);
    SpoolFile(const SpoolFile&) = delete;
    SpoolFile& operator=(const SpoolFile&) = delete;
    ~SpoolFile();

    void write(std::uint64_t offset, Bytes bytes);
    void read(std::uint64_t offset, MutableBytes bytes);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path directory_;
    int descriptor_;
};

}  // namespace fedling
