#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/federation/messages.hpp>
#include <fedling/spec/assert.hpp>

/// Messages on a byte stream: a type byte, a 16-bit length, and the payload.
namespace fedling {

inline constexpr std::size_t message_header_bytes = 3;
/// Less of a body than this is quicker to copy than to give system calls of its own.
inline constexpr std::size_t least_in_place_bytes = 64U << 10;

/// Splits a stream into messages. It buffers one short message, and never a body.
class MessageReader {
public:
    struct Piece {
        MessageType type{};
        Bytes payload;          ///< A whole message or, for `data`, as much of one as has arrived.
        bool too_long = false;  ///< The stream is of no further use.
    };

    /// Takes bytes off the front of `input`, until it has a piece or `input` is empty. The piece
    /// is valid until the next call. Bytes that may be the filler of a withdrawn body are held
    /// back until the body goes on, so that a broken transfer never resumes after them.
    [[nodiscard]] std::optional<Piece> next(Bytes& input) noexcept;
    /// In place of `next`, for one who only watches a stream: all data is given where it lies.
    [[nodiscard]] std::optional<Piece> next_with_filler(Bytes& input) noexcept;

    /// Given where the rest of a body will be copied to, returns a part into which the next input
    /// can be read so that its data needs no copying. It may be empty.
    [[nodiscard]] MutableBytes input_in_place(MutableBytes rest_of_body) const noexcept;

private:
    /// Whether the buffer now holds `total` bytes.
    bool fill(Bytes& input, std::size_t total) noexcept;
    Piece release_held() noexcept;

    std::array<std::byte, message_header_bytes + message::max_bytes> buffer_{};
    std::uint8_t buffered_ = 0;
    std::uint32_t data_left_ = 0;
    std::uint32_t held_ = 0;  // Bytes at the end of the body so far that look like filler.
};

/// Turns one message, and then one run of a body, into bytes as the stream has room for them.
class MessageWriter {
public:
    /// Whether all that it was given has been transmitted. Give it more only then.
    [[nodiscard]] bool idle() const noexcept { return between_messages() && body_.empty(); }

    template <typename Message>
    void send(const Message& message) noexcept {
        FEDLING_ASSERT(idle());
        ByteWriter payload{MutableBytes(buffer_).subspan(message_header_bytes)};
        message::write(payload, message);
        FEDLING_ASSERT(payload.fits());
        start(Message::type, payload.size(), payload.size());
    }

    /// Borrows `run` until idle or withdrawn. It may directly follow `send`.
    void send_data(Bytes run) noexcept { body_ = run; }
    /// Lets go of the run. A `data` message that has begun is completed with filler.
    void withdraw_data() noexcept { body_ = {}; }

    /// Fills `output`, calling `refill` whenever idle until it returns false for "nothing is due".
    /// Returns the bytes written.
    [[nodiscard]] std::size_t transmit(MutableBytes output, auto refill) noexcept {
        std::size_t written = 0;
        while (written < output.size() && (!idle() || refill())) {
            written += write_some(output.subspan(written));
        }
        return written;
    }

    /// In the midst of a long run, the bytes that come next, where they lie; otherwise none.
    [[nodiscard]] Bytes output_in_place() noexcept;
    /// Counts the first `count` of those as transmitted.
    void skip(std::size_t count) noexcept;

private:
    [[nodiscard]] bool between_messages() const noexcept {
        return sent_ == size_ && data_left_ == 0;
    }
    /// The next stretch of the message that has begun.
    [[nodiscard]] Bytes pending() const noexcept;
    void start(MessageType type, std::size_t length, std::size_t buffered) noexcept;
    std::size_t write_some(MutableBytes output) noexcept;

    std::array<std::byte, message_header_bytes + message::max_bytes> buffer_{};
    std::uint8_t size_ = 0;
    std::uint8_t sent_ = 0;
    std::uint32_t data_left_ = 0;
    Bytes body_;
};

}  // namespace fedling
