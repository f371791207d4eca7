#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>

#include <fedling/spec/random.hpp>

#include "helpers/temp_dir.hpp"

namespace fedling::test {

/// Each share is a probability per byte.
struct LineFaults {
    float drop = 0;
    float flip = 0;
    float insert = 0;
    float drop_block = 0;  ///< Of losing 64 bytes in a row, as a USB adapter may.
    /// Of the bytes that come at once, any past this many are lost.
    std::size_t buffer_bytes = SIZE_MAX;
};

/// A serial cable between two pseudo-terminals, sides 0 and 1, which damages what it carries. It
/// has a thread of its own, so the ends may be in this process or in others.
class PtyRelay {
public:
    /// Puts links to the two ports in `directory`, which must outlive it.
    explicit PtyRelay(const TempDir& directory, const LineFaults& faults = {},
                      std::uint64_t seed = 1);
    PtyRelay(const PtyRelay&) = delete;
    PtyRelay& operator=(const PtyRelay&) = delete;
    ~PtyRelay();

    [[nodiscard]] std::filesystem::path path(int side) const;
    [[nodiscard]] std::string url(int side) const { return "serial://" + path(side).string(); }

    /// Makes a port vanish, and come back under the same path.
    void unplug(int side);
    void plug(int side);
    /// While it is deaf, the line carries nothing but what is injected.
    void set_deaf(bool deaf) { deaf_ = deaf; }
    /// Makes `bytes` arrive at `side`, undamaged, at the next gap between frames.
    void inject(int side, const std::string& bytes);

    /// How many faults it has caused.
    [[nodiscard]] std::uint64_t fault_count() const { return fault_count_; }
    /// Everything that the two ends have sent.
    [[nodiscard]] std::string capture() const;

private:
    struct Side {
        int master = -1;
        int slave = -1;  // Held open, so that the port outlasts the programs that use it.
        std::string arriving;
        std::string injected;
        bool between_frames = true;
        int bytes_to_drop = 0;
    };

    void relay();
    void carry(char byte, Side& to);
    bool happens(float probability);

    const TempDir& directory_;
    LineFaults faults_;
    Random random_;
    mutable std::mutex mutex_;
    std::array<Side, 2> sides_;
    std::string capture_;
    std::atomic<std::uint64_t> fault_count_ = 0;
    std::atomic<bool> deaf_ = false;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

}  // namespace fedling::test
