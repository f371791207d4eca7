#include "runtime/private_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include <fedling/support/error.hpp>

namespace fedling {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& cause,
                         const std::string& fix = {}) {
    throw InputError({.file = path.string(), .cause = cause, .fix = fix});
}

std::string last_error() {
    return std::generic_category().message(errno);
}

struct OpenFile {
    OpenFile(const std::filesystem::path& path, int flags)
        // Without O_NONBLOCK, opening a named pipe would hang.
        : descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR)) {
        if (descriptor >= 0 && ::fstat(descriptor, &status) == 0) return;
        if (errno == EEXIST) {
            refuse(path, "exists already, and a key is never overwritten",
                   "choose another file, or delete this one if nothing depends on it");
        }
        refuse(path, "cannot be opened: " + last_error());
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() { ::close(descriptor); }

    [[nodiscard]] bool write_and_sync(std::string_view text) const {
        while (!text.empty()) {
            const ssize_t size = ::write(descriptor, text.data(), text.size());
            if (size < 0) return false;
            text.remove_prefix(static_cast<std::size_t>(size));
        }
        return ::fsync(descriptor) == 0;
    }

    int descriptor;
    struct stat status{};
};

}  // namespace

PrivateText read_private_file(const std::filesystem::path& path, std::size_t limit_bytes) {
    const OpenFile file(path, O_RDONLY);
    if (!S_ISREG(file.status.st_mode) || std::cmp_greater(file.status.st_size, limit_bytes)) {
        refuse(path, "is not a key file", "use a file that `fedling keygen` wrote");
    }
    if ((file.status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        refuse(path, "other users can open this file, and a key must be private",
               "run `chmod 600 " + path.string() + "`");
    }
    PrivateText contents{std::string(static_cast<std::size_t>(file.status.st_size), '\0')};
    if (::read(file.descriptor, contents.text.data(), contents.text.size()) !=
        file.status.st_size) {
        refuse(path, "cannot be read: " + last_error());
    }
    return contents;
}

void create_private_file(const std::filesystem::path& path, std::string_view contents) {
    const OpenFile file(path, O_WRONLY | O_CREAT | O_EXCL);
    if (file.write_and_sync(contents)) return;
    const std::string error = last_error();
    ::unlink(path.c_str());
    throw RunError({.file = path.string(), .cause = "cannot be written: " + error});
}

void append_private_line(const std::filesystem::path& path, const std::string& line,
                         std::size_t limit_bytes) {
    const OpenFile file(path, O_RDWR | O_APPEND);
    char last = 0;
    const bool ends_line =
        ::pread(file.descriptor, &last, 1, file.status.st_size - 1) == 1 && last == '\n';
    const std::string text = (ends_line ? "" : "\n") + line + '\n';
    if (std::cmp_greater(file.status.st_size, limit_bytes - text.size())) {
        refuse(path, "is full", "make a new fleet, and new keys for its workers");
    }
    if (file.write_and_sync(text)) return;
    const std::string error = last_error();
    // Half a line would name someone else, or make the file unreadable.
    [[maybe_unused]] const int result = ::ftruncate(file.descriptor, file.status.st_size);
    throw RunError({.file = path.string(), .cause = "cannot be written: " + error});
}

}  // namespace fedling
