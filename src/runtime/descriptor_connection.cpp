#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <fedling/runtime/transport.hpp>

namespace fedling {
namespace {

bool is_socket(int descriptor) {
    struct stat status{};
    return ::fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

bool must_wait(int error) {
    return error == EAGAIN || error == EINTR || error == ENOBUFS;
}

/// Reads and writes straight from the caller's buffers, so it has none of its own.
class DescriptorConnection final : public Connection {
public:
    DescriptorConnection(EventLoop& loop, int descriptor, ConnectionInfo info)
        : Connection(std::move(info)),
          descriptor_(loop, descriptor),
          is_socket_(is_socket(descriptor)) {}

    std::size_t read(MutableBytes buffer) override {
        if (awaits_input_) return 0;
        const ssize_t size = ::read(descriptor_.get(), buffer.data(), buffer.size());
        if (size > 0) return static_cast<std::size_t>(size);
        if (size == 0) {
            ended();
        } else if (must_wait(errno)) {
            awaits_input_ = true;
            descriptor_.when_readable([this] { resume(awaits_input_); });
        } else {
            ended(std::generic_category().message(errno));
        }
        return 0;
    }

    std::size_t write(Bytes bytes) override {
        if (awaits_room_) return 0;
        const ssize_t size =
            is_socket_ ? ::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)
                       : ::write(descriptor_.get(), bytes.data(), bytes.size());
        // A broken connection is left for `read` to report, after the peer's last words.
        if (size < 0 && !must_wait(errno)) return bytes.size();
        const std::size_t written = size < 0 ? 0 : static_cast<std::size_t>(size);
        if (written < bytes.size()) {
            awaits_room_ = true;
            descriptor_.when_writable([this] { resume(awaits_room_); });
        }
        return written;
    }

    /// Closing a socket with input unread would discard its unsent output, so the peer closes
    /// first.
    void finish() override {
        if (!is_socket_ || ::shutdown(descriptor_.get(), SHUT_WR) != 0) ended();
    }

private:
    void resume(bool& waiting) {
        waiting = false;
        ready();
    }

    Descriptor descriptor_;
    bool is_socket_;
    bool awaits_input_ = false;
    bool awaits_room_ = false;
};

}  // namespace

std::unique_ptr<Connection> make_connection(EventLoop& loop, int descriptor, ConnectionInfo info) {
    return std::make_unique<DescriptorConnection>(loop, descriptor, std::move(info));
}

}  // namespace fedling
