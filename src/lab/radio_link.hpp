#pragma once

#include <cstddef>
#include <vector>

#include <fedling/lab/energy.hpp>
#include <fedling/lab/radio.hpp>
#include <fedling/link/session.hpp>

namespace fedling {

/// Both ends of the real reliable link, with a radio between them, in simulated time.
class RadioLink {
public:
    /// Borrows the radio, and `costs`, to which it adds the bits of every packet.
    RadioLink(const JobChannel& channel, double bits_per_second, Radio& radio, Costs& costs);

    /// Sends `bytes`, and replaces them with what arrives. Returns false if it has given up,
    /// because hardly a packet gets through.
    [[nodiscard]] bool carry(Role sender, MutableBytes bytes);
    /// As the leader's end counts them. It wraps around.
    [[nodiscard]] std::uint16_t repeats() const noexcept { return leader_.session.repeats(); }

private:
    class End final : LinkHandler {
    public:
        explicit End(const LinkSettings& settings);

        Bytes unsent;
        MutableBytes awaited;  ///< Where the rest of the other's bytes go.
        std::vector<std::byte> memory;
        LinkSession session;

    private:
        void opened(std::string_view /*name*/, Instant /*now*/) noexcept override {}
        void closed(const LinkFault& /*fault*/, Instant /*now*/) noexcept override {}
        std::size_t receive(Bytes input, Instant now) noexcept override;
        std::size_t transmit(MutableBytes output, Instant now) noexcept override;
    };

    /// Returns whether one was due.
    bool send_packet(End& from, End& to, std::uint64_t& bits);
    [[nodiscard]] Instant now() const noexcept { return static_cast<Instant>(clock_ms_); }

    Radio& radio_;
    Costs& costs_;
    double ms_per_bit_;
    End worker_;
    End leader_;
    std::vector<std::byte> packet_;
    double clock_ms_ = 0;
    std::uint64_t sent_bytes_ = 0;
    std::uint64_t carried_bytes_ = 0;
};

}  // namespace fedling
