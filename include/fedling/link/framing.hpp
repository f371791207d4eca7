#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/spec/bytes.hpp>

/// Packets on a serial line: 00 F5, the packet with its zeros stuffed (COBS), 00.
namespace fedling::link {

inline constexpr std::size_t frame_prefix_bytes = 3;
inline constexpr std::size_t frame_overhead_bytes = frame_prefix_bytes + 1;
/// Up to this size, stuffing costs exactly one byte and can be done in place.
inline constexpr std::size_t max_framed_packet_bytes = 254;

/// Turns the packet that lies `frame_prefix_bytes` into `frame` into a frame. Returns its size.
std::size_t frame_in_place(MutableBytes frame, std::size_t packet_bytes) noexcept;

/// Finds frames in bytes that may have been lost, damaged or mixed with text.
class FrameReader {
public:
    struct Found {
        Bytes packet;  ///< Unchecked, and valid until the next call.
        Bytes stray;   ///< Input that lay outside any frame.
    };

    /// Frames whose packet does not fit in `buffer` are dropped.
    explicit FrameReader(MutableBytes buffer) noexcept : buffer_(buffer) {}

    /// Takes bytes off the front of `input` until it has found something or `input` is empty.
    [[nodiscard]] Found read(Bytes& input) noexcept;

private:
    enum class State : std::uint8_t { outside, after_zero, first_code, inside };

    void unstuff(std::byte byte) noexcept;

    MutableBytes buffer_;
    std::size_t size_ = 0;
    std::uint8_t run_ = 0;  // Bytes to copy before the next code.
    State state_ = State::outside;
};

}  // namespace fedling::link
