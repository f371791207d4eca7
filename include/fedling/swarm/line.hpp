#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/framing.hpp>
#include <fedling/swarm/node.hpp>

/// The serial line between a device and a PC: a monitor's, or an emulated board's to its hub.
namespace fedling::swarm {

struct LineMessage {
    enum class Kind : std::uint8_t {
        heard = 1,  ///< From a monitor: a `packet` that it picked up.
        radio,      ///< To or from an emulated board: a `packet` on the air.
        contacts,   ///< To an emulated board.
        restart,    ///< To an emulated board: its reset button.
        face,       ///< From an emulated board: its `screen`, `group` and `role`.
    };

    Kind kind = Kind::heard;
    Packet packet{};
    Contacts contacts = 0;
    Screen screen = 0;
    std::uint8_t group = 0;
    Role role = Role::a;

    bool operator==(const LineMessage&) const = default;
};

inline constexpr std::size_t max_line_message_bytes = 1 + sizeof(Packet);

/// A message as it goes down the line.
class Frame {
public:
    Frame() noexcept = default;
    explicit Frame(const LineMessage& message) noexcept;

    /// What has yet to be sent.
    [[nodiscard]] Bytes rest() const noexcept { return Bytes(bytes_).first(size_).subspan(sent_); }
    void consume(std::size_t count) noexcept { sent_ += count; }

private:
    std::array<std::byte, max_line_message_bytes + link::frame_overhead_bytes> bytes_{};
    std::size_t size_ = 0;
    std::size_t sent_ = 0;
};

class LineReader {
public:
    LineReader() noexcept = default;
    LineReader(const LineReader&) = delete;
    LineReader& operator=(const LineReader&) = delete;

    /// Takes bytes off the front of `input` until it has found a message or `input` is empty.
    [[nodiscard]] std::optional<LineMessage> read(Bytes& input) noexcept;

private:
    std::array<std::byte, max_line_message_bytes> buffer_{};
    link::FrameReader frames_{buffer_};
};

/// The monitor's side of its line. A class can say more than the line carries, so only each
/// device's latest packet waits, and the devices take turns.
class Forwarder {
public:
    void hear(const Packet& packet) noexcept;
    /// The frame to send from, which is empty if there is no news.
    [[nodiscard]] Frame& frame() noexcept;

private:
    std::array<std::optional<Packet>, group_count * neuron_roles.size()> waiting_{};
    std::size_t turn_ = 0;
    Frame frame_;
};

}  // namespace fedling::swarm
