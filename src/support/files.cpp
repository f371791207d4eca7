#include <fedling/support/files.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/error.hpp>

#include "support/large_buffer.hpp"

namespace fedling {
namespace {

class Descriptor {
public:
    Descriptor(const std::filesystem::path& path, int flags)
        : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
        if (is_open()) ::close(number_);
    }

    [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
    [[nodiscard]] int number() const noexcept { return number_; }
    [[nodiscard]] int release() noexcept { return std::exchange(number_, -1); }

    [[nodiscard]] bool write(Bytes bytes) const noexcept {
        while (!bytes.empty()) {
            const ssize_t written = ::write(number_, bytes.data(), bytes.size());
            if (written < 0 && errno != EINTR) return false;
            if (written > 0) bytes = bytes.subspan(written);
        }
        return true;
    }

private:
    int number_;
};

Diagnosis failure(const std::filesystem::path& path, const char* action, int error) {
    const char* fix = "";
    if (error == ENOENT || error == ENOTDIR) fix = "check the path";
    if (error == EISDIR) fix = "give the path of a file";
    if (error == EACCES || error == EPERM) fix = "check its permissions, and its directory's";
    if (error == ENOSPC || error == EDQUOT) fix = "free some space, and run the command again";
    return {path.string(), "",
            fmt::format("cannot be {}: {}", action, std::generic_category().message(error)), fix};
}

InputError too_large(const std::filesystem::path& path, std::size_t limit_bytes) {
    return InputError({path.string(), "", fmt::format("is larger than {} bytes", limit_bytes),
                       "check that it is the right file, or split it"});
}

void write_in_place(const std::filesystem::path& path, int flags, Bytes contents) {
    const Descriptor file(path, O_WRONLY | flags);
    if (!file.is_open() || !file.write(contents)) throw RunError(failure(path, "written", errno));
}

/// Opening it again would lose the place in a file that the shell has sent it to.
void write_to_standard_output(Bytes contents) {
    if (std::fwrite(contents.data(), 1, contents.size(), stdout) != contents.size() ||
        std::fflush(stdout) != 0) {
        throw RunError(failure("/dev/stdout", "written", errno));
    }
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes) {
    const Descriptor file(path, O_RDONLY);
    struct stat status{};
    if (!file.is_open() || ::fstat(file.number(), &status) != 0) {
        throw InputError(failure(path, "read", errno));
    }
    if (std::cmp_greater(status.st_size, limit_bytes)) throw too_large(path, limit_bytes);

    // The size is only a hint, since a pipe has none. The spare byte finds the end without growing.
    auto bytes = large_buffer<std::string>(status.st_size + 1);
    std::size_t size = 0;
    while (true) {
        if (size == bytes.size()) bytes.resize(std::min(2 * size + 4096, limit_bytes + 1));
        const ssize_t count = ::read(file.number(), bytes.data() + size, bytes.size() - size);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) throw InputError(failure(path, "read", errno));
        if (count > 0) size += count;
        if (size > limit_bytes) throw too_large(path, limit_bytes);
    }
    bytes.resize(size);
    return bytes;
}

void replace_file(const std::filesystem::path& path, Bytes contents) {
    std::error_code ignored;
    if (path == "/dev/stdout") return write_to_standard_output(contents);
    // A rename would replace a pipe or a device, rather than write to it.
    if (std::filesystem::is_other(path, ignored)) return write_in_place(path, 0, contents);

    const auto target = std::filesystem::is_symlink(path, ignored)
                            ? std::filesystem::weakly_canonical(path, ignored)
                            : path;
    const auto draft = target.parent_path() / ("." + target.filename().string() + ".partial");
    ::unlink(draft.c_str());  // Left by a process that was killed.
    const Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
    if (!file.is_open() || !file.write(contents) || ::fsync(file.number()) != 0 ||
        ::rename(draft.c_str(), target.c_str()) != 0) {
        const int error = errno;
        ::unlink(draft.c_str());
        throw RunError(failure(path, "written", error));
    }
    // The rename lasts once the directory is synced. Some file systems cannot do that.
    const Descriptor directory(target.parent_path() / ".", O_RDONLY | O_DIRECTORY);
    if (directory.is_open() && ::fsync(directory.number()) != 0 && errno != EINVAL) {
        throw RunError(failure(path, "written", errno));
    }
}

void append_to_file(const std::filesystem::path& path, Bytes contents) {
    write_in_place(path, O_CREAT | O_APPEND, contents);
}

DirectoryLock::DirectoryLock(const std::filesystem::path& directory) {
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    if (error) throw InputError(failure(directory, "made a directory", error.value()));
    Descriptor opened(directory, O_RDONLY | O_DIRECTORY);
    if (!opened.is_open() || ::access(directory.c_str(), W_OK) != 0) {
        throw InputError(failure(directory, "written", errno));
    }
    // Any other error means a file system without locks, which is no reason to refuse the run.
    if (::flock(opened.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw InputError({directory.string(), "", "is in use by another run",
                          "wait for that run to end, or choose another directory"});
    }
    descriptor_ = opened.release();
}

DirectoryLock::~DirectoryLock() {
    ::close(descriptor_);
}

}  // namespace fedling
