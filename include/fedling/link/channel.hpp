#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/link/handler.hpp>
#include <fedling/link/handshake.hpp>
#include <fedling/link/records.hpp>
#include <fedling/link/settings.hpp>

namespace fedling::link {

/// Stands between a reliable byte stream and a `LinkHandler`: a handshake, and then the handler's
/// bytes, in encrypted records if there is a key.
class Channel {
public:
    Channel(const LinkSettings& settings, std::size_t record_bytes, LinkHandler& handler) noexcept;

    void begin() noexcept;
    /// Returns the bytes used. A record's last byte counts as used only once the handler has all
    /// of its payload, so the layer below knows what is still undelivered.
    [[nodiscard]] std::size_t receive(Bytes input, Instant now) noexcept;
    [[nodiscard]] std::size_t transmit(MutableBytes output, Instant now) noexcept;
    /// Tells the handler, unless it has been told.
    void end(LinkFault fault, Instant now) noexcept;

    /// For a handler that is closing: it is given no more input.
    void stop_receiving() noexcept { receiving_ = false; }

    [[nodiscard]] bool is_open() const noexcept { return state_ == State::open; }
    [[nodiscard]] bool has_ended() const noexcept { return state_ == State::ended; }
    [[nodiscard]] bool met_mismatch() const noexcept { return met_mismatch_; }
    [[nodiscard]] RecordReader& records() noexcept { return records_; }
    [[nodiscard]] const RecordReader& records() const noexcept { return records_; }

private:
    enum class State : std::uint8_t { greeting, open, ended };

    void follow_handshake(Instant now) noexcept;
    [[nodiscard]] std::size_t deliver(Bytes payload, Instant now) noexcept;
    [[nodiscard]] std::size_t receive_records(Bytes input, Instant now) noexcept;
    [[nodiscard]] std::size_t transmit_records(MutableBytes output, Instant now) noexcept;

    LinkHandler& handler_;
    const LinkKey* key_;
    Handshake handshake_;
    RecordReader records_;
    State state_ = State::ended;
    bool receiving_ = false;
    bool met_mismatch_ = false;
};

}  // namespace fedling::link
