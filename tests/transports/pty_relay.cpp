#include "transports/pty_relay.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace fedling::test {

PtyRelay::PtyRelay(const TempDir& directory, const LineFaults& faults, std::uint64_t seed)
    : directory_(directory), faults_(faults), random_(seed) {
    plug(0);
    plug(1);
    thread_ = std::thread([this] {
        while (!stopping_) {
            relay();
            std::this_thread::sleep_for(std::chrono::microseconds(300));
        }
    });
}

PtyRelay::~PtyRelay() {
    stopping_ = true;
    thread_.join();
    unplug(0);
    unplug(1);
}

std::filesystem::path PtyRelay::path(int side) const {
    return directory_ / ("tty" + std::to_string(side));
}

void PtyRelay::unplug(int side) {
    const std::scoped_lock lock(mutex_);
    const Side old = std::exchange(sides_.at(side), {});
    if (old.master < 0) return;
    std::error_code ignored;
    std::filesystem::remove(path(side), ignored);
    ::close(old.slave);
    ::close(old.master);
}

void PtyRelay::plug(int side) {
    const std::scoped_lock lock(mutex_);
    Side& port = sides_.at(side);
    constexpr int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    std::array<char, 64> name{};
    port.master = ::posix_openpt(flags);
    if (port.master < 0 || ::unlockpt(port.master) != 0 ||
        ::ptsname_r(port.master, name.data(), name.size()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make a pseudo-terminal");
    }
    port.slave = ::open(name.data(), flags);
    termios settings{};
    ::tcgetattr(port.slave, &settings);
    ::cfmakeraw(&settings);
    ::tcsetattr(port.slave, TCSANOW, &settings);
    std::filesystem::create_symlink(name.data(), path(side));
}

void PtyRelay::inject(int side, const std::string& bytes) {
    const std::scoped_lock lock(mutex_);
    sides_.at(side).injected += bytes;
}

std::string PtyRelay::capture() const {
    const std::scoped_lock lock(mutex_);
    return capture_;
}

void PtyRelay::relay() {
    const std::scoped_lock lock(mutex_);
    for (const int from : {0, 1}) {
        Side& to = sides_.at(1 - from);
        std::array<char, 4096> buffer{};
        const ssize_t size = ::read(sides_.at(from).master, buffer.data(), buffer.size());
        for (ssize_t index = 0; index < size; ++index) carry(buffer.at(index), to);
        to.arriving.resize(std::min(to.arriving.size(), faults_.buffer_bytes));
        if (to.between_frames) to.arriving += std::exchange(to.injected, {});

        // A real line does not wait for a receiver whose buffer is full.
        [[maybe_unused]] const ssize_t written =
            ::write(to.master, to.arriving.data(), to.arriving.size());
        to.arriving.clear();
    }
}

void PtyRelay::carry(char byte, Side& to) {
    capture_ += byte;
    if (byte == 0) to.between_frames = !to.between_frames;
    if (deaf_) return;
    if (happens(faults_.drop_block)) to.bytes_to_drop = 64;
    if (to.bytes_to_drop > 0) {
        --to.bytes_to_drop;
        return;
    }
    if (happens(faults_.insert)) to.arriving += static_cast<char>(random_.next());
    if (happens(faults_.flip)) byte = static_cast<char>(byte ^ (1 << random_.below(8)));
    if (!happens(faults_.drop)) to.arriving += byte;
}

bool PtyRelay::happens(float probability) {
    if (probability == 0 || random_.uniform() >= probability) return false;
    ++fault_count_;
    return true;
}

}  // namespace fedling::test
