#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/settings.hpp>
#include <fedling/spec/bytes.hpp>

/// The reliable link's packets, as docs/link.md specifies them.
namespace fedling::link {

inline constexpr std::size_t check_bytes = 4;
inline constexpr std::size_t data_overhead_bytes = 2 + check_bytes;
inline constexpr std::size_t ack_bytes = 7 + check_bytes;
inline constexpr std::size_t control_bytes = 13 + check_bytes;
/// A packet carries this much of its stamp.
inline constexpr std::uint8_t stamp_mask = 0x7F;

/// zlib's CRC-32, continued from `crc`.
[[nodiscard]] std::uint32_t crc32(Bytes bytes, std::uint32_t crc = 0) noexcept;

/// Names a stream: a random number from each end.
struct Epochs {
    std::uint32_t worker = 0;
    std::uint32_t leader = 0;

    bool operator==(const Epochs&) const = default;
};

/// One direction of one stream. It is not sent, but enters each packet's check, as does the
/// whole of the packet's number. So strays, echoes and old duplicates all fail the check.
struct Flow {
    Epochs epochs;
    Role sender = Role::worker;
};

enum class ControlKind : std::uint8_t {
    call = 1,  ///< Leader: I have no stream.
    hello,     ///< Worker: I want one.
    welcome,   ///< Leader: here is an offer.
    confirm,   ///< Worker: this is the stream that I am in.
    unknown,   ///< Leader: I know no such stream.
    close,     ///< Either: I have ended this stream.
};

struct ControlPacket {
    ControlKind kind = ControlKind::call;
    std::uint8_t version = link_version;  ///< If it is another, the fields below mean nothing.
    Epochs epochs;
    std::uint16_t packet_bytes = 0;
    std::uint8_t window_packets = 0;
};

struct DataPacket {
    std::uint32_t number = 0;
    std::uint8_t stamp = 0;  ///< Counts transmissions, so it tells a repeat from the original.
    Bytes payload;
};

struct AckPacket {
    std::uint32_t base = 0;  ///< The first packet not yet consumed. Credit runs from here.
    std::uint8_t stamp = 0;  ///< Of the last packet to arrive.
    std::uint32_t held = 0;  ///< Bit i: packet base + i has arrived.
};

/// Each returns the packet's size. `output` must have room for it.
std::size_t encode(const ControlPacket& packet, MutableBytes output) noexcept;
std::size_t encode(const DataPacket& packet, const Flow& flow, MutableBytes output) noexcept;
std::size_t encode(const AckPacket& packet, const Flow& flow, MutableBytes output) noexcept;

/// Each returns nothing for a packet that is damaged or of another kind. A packet's number is
/// taken to be the one nearest to `near`.
[[nodiscard]] std::optional<ControlPacket> decode_control(Bytes packet) noexcept;
[[nodiscard]] std::optional<DataPacket> decode_data(Bytes packet, const Flow& flow,
                                                    std::uint32_t near) noexcept;
[[nodiscard]] std::optional<AckPacket> decode_ack(Bytes packet, const Flow& flow,
                                                  std::uint32_t near) noexcept;

}  // namespace fedling::link
