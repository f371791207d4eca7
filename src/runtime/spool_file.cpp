#define _FILE_OFFSET_BITS 64  // NOLINT(bugprone-reserved-identifier): for 32-bit systems.

#include "runtime/spool_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fedling/support/error.hpp>

namespace fedling {

SpoolFile::SpoolFile(std::filesystem::path directory) : directory_(std::move(directory)) {
    std::string path = (directory_ / ".fedling-spool-XXXXXX").string();
    descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail();
    ::unlink(path.c_str());
}

SpoolFile::~SpoolFile() {
    ::close(descriptor_);
}

void SpoolFile::write(std::uint64_t offset, Bytes bytes) {
    while (!bytes.empty()) {
        const auto count =
            ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count <= 0) fail();
        bytes = bytes.subspan(count);
        offset += count;
    }
}

void SpoolFile::read(std::uint64_t offset, MutableBytes bytes) {
    const auto count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (static_cast<std::size_t>(count) != bytes.size()) fail();
}

void SpoolFile::fail() const {
    const std::string reason = std::generic_category().message(errno);
    throw RunError({.file = directory_.string(),
                    .cause = "cannot keep the workers' updates here: " + reason,
                    .fix = "free some space, and run the same command again"});
}

}  // namespace fedling
