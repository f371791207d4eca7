#include <fedling/lab/radio.hpp>

#include <algorithm>
#include <cmath>

namespace fedling {
namespace {

double snr_of(const JobChannel& channel) {
    return std::pow(10, channel.snr_db.value() / 10);
}

/// The chance that the noise outweighs a symbol of this Eb/N0.
double error_chance(double snr) noexcept {
    return std::erfc(std::sqrt(snr)) / 2;
}

}  // namespace

double bit_error_rate(const JobChannel& channel) {
    const double snr = snr_of(channel);
    if (channel.fading == Fading::none) return error_chance(snr);
    return (1 - std::sqrt(snr / (1 + snr))) / 2;
}

double capacity(const JobChannel& channel, double bandwidth_hz) {
    const double snr = snr_of(channel);
    if (channel.fading == Fading::none) return bandwidth_hz * std::log2(1 + snr);
    // |f|^2 is exponential, and this is the mean over its quantiles.
    constexpr int quantiles = 8192;
    double sum = 0;
    for (int index = 0; index < quantiles; ++index) {
        sum += std::log2(1 - snr * std::log((index + 0.5) / quantiles));
    }
    return bandwidth_hz * sum / quantiles;
}

Radio::Radio(const JobChannel& channel, std::uint64_t seed)
    : random_(seed),
      snr_(snr_of(channel)),
      fades_(channel.fading == Fading::rayleigh),
      packet_bits_(std::uint64_t{8} * channel.packet_bytes),
      until_error_(exponential()) {}

double Radio::exponential() noexcept {
    return -std::log((static_cast<double>(random_.next() >> 12) + 0.5) * 0x1p-52);
}

void Radio::begin_packet() noexcept {
    const double gain = fades_ ? exponential() : 1;
    hazard_ = -std::log1p(-error_chance(gain * snr_));
    bits_left_ = packet_bits_;
}

std::uint64_t Radio::send(MutableBytes bytes) noexcept {
    const std::uint64_t end = std::uint64_t{8} * bytes.size();
    std::uint64_t errors = 0;
    for (std::uint64_t bit = 0; bit < end;) {
        if (bits_left_ == 0) begin_packet();
        std::uint64_t run = std::min(bits_left_, end - bit);
        const double hazard = hazard_ * static_cast<double>(run);
        if (hazard <= until_error_) {
            until_error_ -= hazard;
        } else {
            run = std::min(static_cast<std::uint64_t>(until_error_ / hazard_) + 1, run);
            const std::uint64_t wrong = bit + run - 1;
            bytes[static_cast<std::size_t>(wrong / 8)] ^= std::byte{1} << wrong % 8;
            ++errors;
            until_error_ = exponential();
        }
        bit += run;
        bits_left_ -= run;
    }
    return errors;
}

}  // namespace fedling
