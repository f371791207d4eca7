#include <fedling/swarm/packet.hpp>

#include <algorithm>
#include <cmath>

#include <fedling/swarm/settings.hpp>

#include "swarm/seal.hpp"

namespace fedling::swarm {
namespace {

/// The low half is the version.
constexpr std::uint8_t format = 0xF1;

constexpr std::uint8_t nibbles(std::size_t high, std::size_t low) noexcept {
    return static_cast<std::uint8_t>(high << 4 | low);
}

constexpr std::uint8_t high_nibble(std::uint8_t byte) noexcept {
    return static_cast<std::uint8_t>(byte >> 4);
}

constexpr std::uint8_t low_nibble(std::uint8_t byte) noexcept {
    return static_cast<std::uint8_t>(byte & 15);
}

constexpr std::size_t nibble_of(Counts counts) noexcept {
    return std::size_t{counts[0]} << 2 | counts[1];
}

constexpr Counts counts_in(std::uint8_t nibble) noexcept {
    return {static_cast<std::uint8_t>(nibble >> 2), static_cast<std::uint8_t>(nibble & 3)};
}

/// From bit 0 up.
auto flags_of(auto& report) noexcept {
    return std::array{&report.ready, &report.training, &report.clash, &report.reminder};
}

/// There is room for four numbers, and no role needs more.
auto numbers_of(auto& report) noexcept {
    auto& weights = report.weights;
    if (is_input(report.role)) {
        return std::array{&weights[0], &weights[1], &weights[2], &weights[3]};
    }
    return std::array{&report.value, &report.bias, &report.nudge,
                      report.role == Role::z ? &report.sum : &weights[0]};
}

bool is_in_range(const Report& report) noexcept {
    if (!Settings{report.group, report.role, report.lesson}.is_valid()) return false;
    const std::uint8_t top =
        std::max({report.counts[0], report.counts[1], report.taught[0], report.taught[1]});
    return report.role != Role::monitor && top <= lesson(report.lesson).top_count;
}

}  // namespace

Packet encode(const Report& report) noexcept {
    std::uint8_t flags = 0;
    unsigned bit = 0;
    for (const bool* flag : flags_of(report)) flags |= static_cast<std::uint8_t>(*flag << bit++);

    Packet packet{};
    ByteWriter writer(packet);
    writer.write(format);
    writer.write(nibbles(report.group, index_of(report.role)));
    writer.write(nibbles(report.lesson, report.streak));
    writer.write(nibbles(nibble_of(report.counts), nibble_of(report.taught)));
    writer.write(flags);
    writer.write(report.sequence);
    writer.write(report.device);
    writer.write(report.run);
    writer.write(report.step);
    for (const float* number : numbers_of(report)) writer.write(*number);
    seal(packet);
    return packet;
}

std::optional<Report> decode(Bytes packet) noexcept {
    ByteReader reader(packet);
    if (reader.read<std::uint8_t>() != format || !is_sealed(packet, sizeof(Packet))) {
        return std::nullopt;
    }
    const auto sender = reader.read<std::uint8_t>();
    const auto progress = reader.read<std::uint8_t>();
    const auto counts = reader.read<std::uint8_t>();
    const auto flags = reader.read<std::uint8_t>();

    Report report{.group = high_nibble(sender),
                  .role = static_cast<Role>(low_nibble(sender)),
                  .lesson = high_nibble(progress),
                  .counts = counts_in(high_nibble(counts)),
                  .taught = counts_in(low_nibble(counts)),
                  .streak = low_nibble(progress)};
    unsigned bit = 0;
    for (bool* flag : flags_of(report)) *flag = (flags >> bit++ & 1) != 0;
    report.sequence = reader.read<std::uint8_t>();
    report.device = reader.read<std::uint16_t>();
    report.run = reader.read<std::uint16_t>();
    report.step = reader.read<std::uint16_t>();
    for (float* number : numbers_of(report)) {
        *number = reader.read<float>();
        if (!std::isfinite(*number)) return std::nullopt;
    }
    if (!is_in_range(report)) return std::nullopt;
    if (is_input(report.role)) report.value = report.counts[index_of(report.role)];
    return report;
}

bool is_addressed_to(std::uint8_t group, Bytes packet) noexcept {
    return packet.size() > 1 && high_nibble(static_cast<std::uint8_t>(packet[1])) == group;
}

}  // namespace fedling::swarm
