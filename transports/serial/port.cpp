#include "port.hpp"

// The kernel's own termios2 takes any baud rate, and reports the one that the driver settled on.
#include <asm/termbits.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <optional>
#include <system_error>

namespace fedling::serial {
namespace {

using Kind = PortFault::Kind;

/// A UART tolerates about this much difference between the two ends' rates.
constexpr double baud_tolerance = 0.03;

PortFault busy() {
    return {
        Kind::unavailable,
        {.cause = "another program is using this port",
         .fix = "close it: a serial monitor, the Arduino IDE, ModemManager or another Fedling"}};
}

PortFault forbidden(const std::string& path) {
    struct stat status{};
    group entry{};
    group* found = nullptr;
    std::array<char, 4096> storage{};
    if (::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IWGRP) != 0 &&
        status.st_gid != 0) {
        ::getgrgid_r(status.st_gid, &entry, storage.data(), storage.size(), &found);
    }
    return {Kind::unavailable,
            {.cause = "this user may not open the port",
             .fix = found != nullptr
                        ? "run `sudo usermod -aG " + std::string(found->gr_name) +
                              " $USER`, then log in again"
                        : "give it to a group that you are in, such as dialout, with a udev rule"}};
}

PortFault not_a_port() {
    return {Kind::unfit,
            {.cause = "is not a serial port", .fix = "see `ls /dev/serial/by-id` for the ports"}};
}

PortFault open_fault(const std::string& path, int error) {
    switch (error) {
        case EBUSY: return busy();
        case EACCES:
        case EPERM: return forbidden(path);
        case EISDIR: return not_a_port();
        case ENOENT:
            return {Kind::absent,
                    {.cause = "there is no such port",
                     .fix = "plug the device in, or see `ls /dev/serial/by-id` for its name"}};
        default:
            return {Kind::absent,
                    {.cause = "cannot be opened (" + std::generic_category().message(error) + ")"}};
    }
}

std::optional<PortFault> configure(int descriptor, std::uint32_t baud) {
    termios2 settings{};
    if (::ioctl(descriptor, TCGETS2, &settings) != 0) {
        return errno == ENOTTY ? not_a_port() : open_fault({}, errno);
    }
    // TIOCEXCL does not stop root, and only well-mannered programs heed the lock.
    if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0) return busy();

    settings.c_iflag = settings.c_oflag = settings.c_lflag = 0;
    settings.c_cflag = BOTHER | CS8 | CREAD | CLOCAL | HUPCL;
    settings.c_ispeed = settings.c_ospeed = baud;
    settings.c_cc[VMIN] = 1;
    settings.c_cc[VTIME] = 0;
    if (::ioctl(descriptor, TCSETS2, &settings) != 0 ||
        ::ioctl(descriptor, TCGETS2, &settings) != 0 ||
        std::abs(settings.c_ospeed / static_cast<double>(baud) - 1) > baud_tolerance) {
        return PortFault{Kind::unfit,
                         {.cause = "the port cannot run at " + std::to_string(baud) + " baud",
                          .fix = "set both ends to a rate that it has, such as ?baud=115200"}};
    }
    ::ioctl(descriptor, TIOCEXCL);
    // A board with native USB sends nothing until DTR is on. Ports with no such lines refuse this.
    const int lines = TIOCM_DTR | TIOCM_RTS;
    ::ioctl(descriptor, TIOCMBIS, &lines);
    return std::nullopt;
}

}  // namespace

std::variant<int, PortFault> open_port(const std::string& path, std::uint32_t baud) {
    const int descriptor = ::open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return open_fault(path, errno);
    if (auto fault = configure(descriptor, baud)) {
        ::close(descriptor);
        return *fault;
    }
    return descriptor;
}

void release_port(int descriptor) noexcept {
    ::ioctl(descriptor, TIOCNXCL);
}

}  // namespace fedling::serial
