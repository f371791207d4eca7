#include <fedling/link/packet.hpp>

#include <array>

namespace fedling::link {
namespace {

constexpr std::uint8_t ack_kind = 0x40;
constexpr std::uint8_t data_flag = 0x80;

/// Half a byte a step: the usual table would take 1 KiB of flash.
constexpr auto crc_table = [] {
    std::array<std::uint32_t, 16> table{};
    for (std::uint32_t index = 0; index < table.size(); ++index) {
        std::uint32_t crc = index;
        for (int bit = 0; bit < 4; ++bit) crc = (crc >> 1) ^ ((crc & 1U) * 0xEDB88320U);
        table[index] = crc;
    }
    return table;
}();

/// What each byte of a 64-bit word adds. A 64-bit machine has room for these 8 KiB.
constexpr auto crc_word_tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t crc = byte;
        for (std::size_t place = tables.size(); place-- > 0;) {
            for (int half = 0; half < 2; ++half) crc = (crc >> 4) ^ crc_table[crc & 15];
            tables[place][byte] = crc;
        }
    }
    return tables;
}();

/// The CRC of the fields that a packet's check covers without their being sent.
std::uint32_t unsent_crc(const Flow& flow, std::uint32_t number) noexcept {
    std::array<std::byte, 13> fields{};
    ByteWriter writer(fields);
    writer.write(flow.epochs.worker);
    writer.write(flow.epochs.leader);
    writer.write(flow.sender);
    writer.write(number);
    return crc32(fields);
}

std::size_t append_check(ByteWriter& writer, Bytes packet, std::uint32_t crc) noexcept {
    writer.write(crc32(packet.first(writer.size()), crc));
    return writer.size();
}

bool check_holds(Bytes packet, std::uint32_t crc) noexcept {
    return ByteReader(packet.last(check_bytes)).read<std::uint32_t>() ==
           crc32(packet.first(packet.size() - check_bytes), crc);
}

std::uint32_t nearest_number(std::uint8_t low_byte, std::uint32_t near) noexcept {
    return near + ((low_byte - near + 128) & 0xFFU) - 128;
}

}  // namespace

std::uint32_t crc32(Bytes bytes, std::uint32_t crc) noexcept {
    crc = ~crc;
    for (; sizeof(void*) > 4 && bytes.size() >= 8; bytes = bytes.subspan(8)) {
        const std::uint64_t word = ByteReader(bytes).read<std::uint64_t>() ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (std::size_t place = 0; place < 8; ++place) {
            crc ^= crc_word_tables[place][static_cast<std::uint8_t>(word >> 8 * place)];
        }
    }
    for (const std::byte byte : bytes) {
        crc ^= static_cast<std::uint32_t>(byte);
        crc = (crc >> 4) ^ crc_table[crc & 0xFU];
        crc = (crc >> 4) ^ crc_table[crc & 0xFU];
    }
    return ~crc;
}

std::size_t encode(const ControlPacket& packet, MutableBytes output) noexcept {
    ByteWriter writer(output);
    writer.write(packet.kind);
    writer.write(packet.version);
    writer.write(packet.epochs.worker);
    writer.write(packet.epochs.leader);
    writer.write(packet.packet_bytes);
    writer.write(packet.window_packets);
    return append_check(writer, output, 0);
}

std::size_t encode(const DataPacket& packet, const Flow& flow, MutableBytes output) noexcept {
    ByteWriter writer(output);
    writer.write(static_cast<std::uint8_t>(data_flag | packet.stamp));
    writer.write(static_cast<std::uint8_t>(packet.number));
    writer.write_bytes(packet.payload);
    return append_check(writer, output, unsent_crc(flow, packet.number));
}

std::size_t encode(const AckPacket& packet, const Flow& flow, MutableBytes output) noexcept {
    ByteWriter writer(output);
    writer.write(ack_kind);
    writer.write(static_cast<std::uint8_t>(packet.base));
    writer.write(packet.stamp);
    writer.write(packet.held);
    return append_check(writer, output, unsent_crc(flow, packet.base));
}

std::optional<ControlPacket> decode_control(Bytes packet) noexcept {
    ByteReader reader(packet);
    ControlPacket control{.kind = reader.read<ControlKind>(),
                          .version = reader.read<std::uint8_t>()};
    if (reader.rest().size() < check_bytes || control.kind < ControlKind::call ||
        control.kind > ControlKind::close || !check_holds(packet, 0)) {
        return std::nullopt;
    }
    if (control.version != link_version) return control;

    control.epochs = {reader.read<std::uint32_t>(), reader.read<std::uint32_t>()};
    control.packet_bytes = reader.read<std::uint16_t>();
    control.window_packets = reader.read<std::uint8_t>();
    if (packet.size() != control_bytes || control.packet_bytes < min_packet_bytes ||
        control.window_packets == 0) {
        return std::nullopt;
    }
    return control;
}

std::optional<DataPacket> decode_data(Bytes packet, const Flow& flow, std::uint32_t near) noexcept {
    ByteReader reader(packet);
    const auto first = reader.read<std::uint8_t>();
    if (packet.size() <= data_overhead_bytes || (first & data_flag) == 0) return std::nullopt;
    const std::uint32_t number = nearest_number(reader.read<std::uint8_t>(), near);
    if (!check_holds(packet, unsent_crc(flow, number))) return std::nullopt;
    return DataPacket{.number = number,
                      .stamp = static_cast<std::uint8_t>(first & stamp_mask),
                      .payload = reader.read_bytes(packet.size() - data_overhead_bytes)};
}

std::optional<AckPacket> decode_ack(Bytes packet, const Flow& flow, std::uint32_t near) noexcept {
    ByteReader reader(packet);
    if (packet.size() != ack_bytes || reader.read<std::uint8_t>() != ack_kind) return std::nullopt;
    const AckPacket ack{.base = nearest_number(reader.read<std::uint8_t>(), near),
                        .stamp = reader.read<std::uint8_t>(),
                        .held = reader.read<std::uint32_t>()};
    if (!check_holds(packet, unsent_crc(flow, ack.base))) return std::nullopt;
    return ack;
}

}  // namespace fedling::link
