#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/channel.hpp>
#include <fedling/link/framing.hpp>
#include <fedling/link/handler.hpp>
#include <fedling/link/layout.hpp>
#include <fedling/link/reliable_link.hpp>
#include <fedling/link/settings.hpp>

namespace fedling {

/// The memory that a session borrows: none for plain text on a reliable medium.
constexpr std::size_t link_memory_bytes(const LinkSettings& settings, bool keyed) noexcept {
    return link::Layout(settings, keyed).memory_bytes();
}

/// The least room that `LinkSession::transmit` must be given.
constexpr std::size_t link_output_bytes(const LinkSettings& settings) noexcept {
    return link::Layout(settings, false).output_bytes;
}

/// Turns one connection of any transport into ordered, reliable and, with a key, encrypted byte
/// streams. It stacks frames, the reliable link and the channel as the medium requires. It never
/// blocks, allocates or reads a clock. One turn of its driver is:
///
///     session.receive(input, now);                    // for whatever has arrived
///     session.advance(now);
///     while (auto size = session.transmit(output, now)) send(output.first(size));
///
/// Take a turn when input arrives, at `deadline()`, and when the handler can take or give more.
/// A reliable medium carries one stream. A lossy one carries one after another: when either end
/// restarts or closes, the stream closes and a new one opens.
class LinkSession {
public:
    /// `memory`, `handler`, and the key and entropy in `settings` must outlive this object.
    LinkSession(const LinkSettings& settings, MutableBytes memory, LinkHandler& handler,
                Instant now) noexcept;

    /// Takes one packet, or bytes split at any point. Returns the bytes used, which on a lossy
    /// medium is all of them. Offer the rest again when the handler can take more.
    std::size_t receive(Bytes input, Instant now) noexcept;
    /// Writes one packet or frame, or on a reliable medium as many bytes as fit. Returns the
    /// size, or 0 if nothing is due.
    [[nodiscard]] std::size_t transmit(MutableBytes output, Instant now) noexcept;
    void advance(Instant now) noexcept;
    [[nodiscard]] Instant deadline() const noexcept;

    /// Ends the stream once the handler has nothing more to transmit and the peer has taken it
    /// all, or has taken nothing for a long time. The handler receives nothing more.
    void close() noexcept;
    /// Ends the stream in the next turn, dropping what is unsent.
    void abort() noexcept;
    /// For a driver that is still sending earlier output: `close` has not stalled.
    void note_progress(Instant now) noexcept;
    /// For a driver whose connection has gone: ends the stream now.
    void disconnect(LinkEnd why, Instant now) noexcept;

    [[nodiscard]] bool is_open() const noexcept { return channel_.is_open(); }
    /// Whether there is no stream, and the last word on the previous one has been transmitted.
    /// A reliable medium's connection should then be closed.
    [[nodiscard]] bool is_idle() const noexcept;

    /// As `ReliableLink::repeats`. A reliable medium has none.
    [[nodiscard]] std::uint16_t repeats() const noexcept { return link_ ? link_->repeats() : 0; }

    /// Lets many keyed sessions on reliable media share memory. Construct each with none, lend it
    /// some before `receive`, and take that back whenever `holds_memory` is false.
    void lend_memory(MutableBytes memory) noexcept { channel_.records().use_inbox(memory); }
    [[nodiscard]] bool holds_memory() const noexcept { return channel_.records().holds_bytes(); }

private:
    enum class State : std::uint8_t { idle, running, closing, aborting };

    LinkSession(const LinkSettings& settings, const link::Layout& layout, MutableBytes memory,
                LinkHandler& handler, Instant now) noexcept;

    void receive_packet(Bytes packet, Instant now) noexcept;
    void deliver(Instant now) noexcept;
    [[nodiscard]] std::size_t transmit_bytes(MutableBytes output, Instant now) noexcept;
    [[nodiscard]] std::size_t transmit_packet(MutableBytes output, Instant now) noexcept;
    void begin_stream(Instant now) noexcept;
    void end_stream(LinkEnd why, Instant now) noexcept;
    void settle(Instant now) noexcept;

    LinkHandler& handler_;
    link::Channel channel_;
    std::optional<link::ReliableLink> link_;
    std::optional<link::FrameReader> frames_;
    Instant last_turn_;
    Instant give_up_at_ = never;  // On a handshake, or on a flush that makes no progress.
    std::uint16_t output_bytes_;
    State state_ = State::idle;
    bool has_opened_ = false;
};

}  // namespace fedling
