#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <fedling/link/handler.hpp>
#include <fedling/link/noise.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/spec/limits.hpp>

namespace fedling::link {

/// The start of every stream: the worker's greeting, the leader's answer and, with keys, the
/// worker's proof. It needs no memory but its own, so a stranger costs little.
class Handshake {
public:
    /// Without keys, this is all that each end sends.
    static constexpr std::size_t header_bytes = 6;

    Handshake(const LinkSettings& settings, std::size_t record_bytes) noexcept;
    Handshake(const Handshake&) = delete;
    Handshake& operator=(const Handshake&) = delete;
    ~Handshake() { forget(); }

    void begin() noexcept;
    /// Takes bytes off the front of `input`, but none that follow the handshake.
    void receive(Bytes& input) noexcept;
    [[nodiscard]] std::size_t transmit(MutableBytes output) noexcept;
    /// Wipes the stream's keys.
    void forget() noexcept;

    /// After either outcome, a last message may still wait for `transmit`.
    [[nodiscard]] bool succeeded() const noexcept { return state_ == State::succeeded; }
    [[nodiscard]] std::optional<LinkFault> fault() const noexcept;

    [[nodiscard]] std::string_view name() const noexcept;
    /// The largest payload that both ends can take.
    [[nodiscard]] std::size_t record_bytes() const noexcept { return agreed_record_bytes_; }
    [[nodiscard]] Cipher& sending() noexcept { return sending_; }
    [[nodiscard]] Cipher& receiving() noexcept { return receiving_; }

private:
    /// Names the part that is awaited.
    enum class State : std::uint8_t {
        header,
        name_size,
        greeting,
        answer,
        proof,
        succeeded,
        failed
    };

    /// The last byte of a header: how the stream is protected, or why the leader refuses it.
    enum class Code : std::uint8_t {
        plain,
        keyed,
        wrong_version,
        key_required,
        leader_has_no_key,
        wrong_key,
        revoked,
    };

    static constexpr std::size_t keyed_bytes = noise_overhead_bytes + sizeof(std::uint16_t);

    void greet() noexcept;
    void read_part() noexcept;
    void read_header() noexcept;
    void read_worker_code(Code code) noexcept;
    void read_leader_code(Code code) noexcept;
    void read_name_size() noexcept;
    void read_greeting() noexcept;
    void read_answer() noexcept;
    void read_proof() noexcept;
    [[nodiscard]] bool begin_noise(Bytes prologue, const Secret& shared) noexcept;
    [[nodiscard]] bool write_noise() noexcept;
    [[nodiscard]] bool read_noise() noexcept;
    void write_header(Code code) noexcept;
    void queue(Bytes bytes) noexcept;
    void await(State state, std::size_t bytes) noexcept;
    void fail(LinkEnd end) noexcept;
    void refuse(LinkEnd end, Code code) noexcept;

    const LinkKey* key_;
    Entropy* entropy_;
    std::uint16_t own_record_bytes_;
    std::uint16_t agreed_record_bytes_ = 0;
    Role role_;
    State state_ = State::header;
    LinkEnd end_ = LinkEnd::closed_here;
    std::uint8_t peer_version_ = 0;
    std::uint8_t name_bytes_ = 0;

    // Messages take turns, so one buffer serves both directions.
    std::array<std::byte, header_bytes + 1 + limits::worker_name_bytes + keyed_bytes> message_{};
    std::uint8_t received_ = 0;
    std::uint8_t awaited_ = 0;
    std::uint8_t sent_ = 0;
    std::uint8_t queued_ = 0;
    std::array<char, limits::worker_name_bytes> name_{};

    NoiseHandshake noise_;
    Cipher sending_;
    Cipher receiving_;
};

}  // namespace fedling::link
