#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/link/key.hpp>

namespace fedling {

/// The version of everything in docs/link.md.
inline constexpr std::uint8_t link_version = 1;

inline constexpr std::size_t min_packet_bytes = 20;
inline constexpr std::size_t max_packet_bytes = 16'384;
inline constexpr std::size_t max_window_packets = 32;
inline constexpr std::size_t min_record_bytes = 128;
inline constexpr std::size_t max_record_bytes = 16'384;

/// The worker speaks first, whoever dialled.
enum class Role : std::uint8_t { worker, leader };

/// What a transport does with what it is given.
struct Medium {
    /// The largest packet that it carries whole, or 0 if it carries bytes.
    std::size_t packet_bytes = 0;
    /// Whether it can lose, damage, repeat or reorder anything.
    bool lossy = false;

    static constexpr Medium reliable_bytes() noexcept { return {0, false}; }
    static constexpr Medium serial_line() noexcept { return {0, true}; }
    static constexpr Medium lossy_packets(std::size_t bytes) noexcept { return {bytes, true}; }

    [[nodiscard]] constexpr bool needs_frames() const noexcept {
        return lossy && packet_bytes == 0;
    }
};

/// The two ends need not agree on the sizes: they use the smaller of each.
struct LinkSettings {
    Role role = Role::worker;
    Medium medium;
    /// A fleet's key for a leader, a worker's for a worker, or null for plain text.
    const LinkKey* key = nullptr;
    /// Required with a key. Without one it only tells this end's streams from earlier ones.
    Entropy* entropy = nullptr;
    /// Packets that a lossy medium may have under way, in each direction.
    std::size_t window_packets = 8;
    /// The payload of one encrypted record, which costs 18 bytes more.
    std::size_t record_bytes = 1024;
    /// What a lossy medium can hold for this end between two polls, such as a UART's 64-byte
    /// buffer; the peer then sends no more at once. 0 if that is no limit.
    std::size_t burst_bytes = 0;
};

}  // namespace fedling
