#pragma once

#include <cstdint>

#include <fedling/job/channel.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/random.hpp>

/// BPSK through fading and Gaussian noise, z' = f z + n, to a receiver that knows f. All of this
/// takes a channel that has an `snr_db`.
namespace fedling {

/// The closed form of the share of bits that arrive wrong.
[[nodiscard]] double bit_error_rate(const JobChannel& channel);

/// Shannon's, in bits a second: B log2(1 + |f|^2 SNR), averaged over the fading.
[[nodiscard]] double capacity(const JobChannel& channel, double bandwidth_hz);

/// Damages bits as the channel would. It draws the gaps between errors, not the noise on each bit,
/// so its time goes with the packets and the errors.
class Radio {
public:
    Radio(const JobChannel& channel, std::uint64_t seed);

    /// Flips bits in place, and returns how many. How a stream is cut up does not change which.
    std::uint64_t send(MutableBytes bytes) noexcept;
    /// Draws the fading anew, which otherwise happens after each `packet_bytes`.
    void begin_packet() noexcept;

private:
    [[nodiscard]] double exponential() noexcept;

    Random random_;
    double snr_;
    bool fades_;
    std::uint64_t packet_bits_;
    std::uint64_t bits_left_ = 0;  // Of this packet.
    double hazard_ = 0;            // -ln(1 - p), for its bits' chance p of an error.
    double until_error_;           // The hazard that is still to add up before the next.
};

}  // namespace fedling
