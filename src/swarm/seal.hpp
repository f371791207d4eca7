#pragma once

#include <fedling/link/packet.hpp>
#include <fedling/spec/bytes.hpp>

/// Packets and stored settings both end in a CRC-32 of the rest.
namespace fedling::swarm {

inline std::uint32_t crc_of(Bytes block) noexcept {
    return link::crc32(block.first(block.size() - link::check_bytes));
}

inline void seal(MutableBytes block) noexcept {
    ByteWriter(block.last(link::check_bytes)).write(crc_of(block));
}

inline bool is_sealed(Bytes block, std::size_t size) noexcept {
    return block.size() == size &&
           ByteReader(block.last(link::check_bytes)).read<std::uint32_t>() == crc_of(block);
}

}  // namespace fedling::swarm
