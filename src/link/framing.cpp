#include <fedling/link/framing.hpp>

#include <algorithm>

namespace fedling::link {
namespace {

constexpr std::byte delimiter{0};
/// It is in no UTF-8 text, so a debug print is never taken for a frame.
constexpr std::byte frame_marker{0xF5};

}  // namespace

std::size_t frame_in_place(MutableBytes frame, std::size_t packet_bytes) noexcept {
    const std::size_t end = frame_prefix_bytes + packet_bytes;
    frame[0] = delimiter;
    frame[1] = frame_marker;
    frame[end] = delimiter;
    // Each zero, and one imagined before the packet, becomes the distance to the next.
    std::size_t code = frame_prefix_bytes - 1;
    for (std::size_t index = frame_prefix_bytes; index <= end; ++index) {
        if (frame[index] != delimiter) continue;
        frame[code] = static_cast<std::byte>(index - code);
        code = index;
    }
    return end + 1;
}

FrameReader::Found FrameReader::read(Bytes& input) noexcept {
    while (!input.empty()) {
        const std::byte byte = input.front();
        const bool in_frame = state_ == State::first_code || state_ == State::inside;
        if (byte == delimiter) {
            const bool whole = state_ == State::inside && run_ == 0 && size_ != 0;
            state_ = State::after_zero;
            input = input.subspan(1);
            if (whole) return {.packet = buffer_.first(size_)};
        } else if (in_frame) {
            unstuff(byte);
            input = input.subspan(1);
        } else if (state_ == State::after_zero && byte == frame_marker) {
            state_ = State::first_code;
            size_ = run_ = 0;
            input = input.subspan(1);
        } else {
            state_ = State::outside;
            const Bytes stray(input.begin(), std::find(input.begin(), input.end(), delimiter));
            input = input.subspan(stray.size());
            return {.stray = stray};
        }
    }
    return {};
}

void FrameReader::unstuff(std::byte byte) noexcept {
    const bool is_code = run_ == 0;
    run_ = static_cast<std::uint8_t>((is_code ? static_cast<std::uint8_t>(byte) : run_) - 1);
    if (state_ == State::first_code) {
        state_ = State::inside;
    } else if (size_ == buffer_.size()) {
        state_ = State::outside;
    } else {
        buffer_[size_++] = is_code ? delimiter : byte;
    }
}

}  // namespace fedling::link
