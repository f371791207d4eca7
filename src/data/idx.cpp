#include <algorithm>
#include <array>
#include <utility>

#include <fedling/spec/bytes.hpp>

#include "data/array.hpp"

namespace fedling {
namespace {

struct IdxType {
    char code;
    Array::Kind kind;
    std::uint32_t item_bytes;
};

constexpr std::array<IdxType, 6> idx_types{{{0x08, Array::Kind::unsigned_integer, 1},
                                            {0x09, Array::Kind::signed_integer, 1},
                                            {0x0B, Array::Kind::signed_integer, 2},
                                            {0x0C, Array::Kind::signed_integer, 4},
                                            {0x0D, Array::Kind::real, 4},
                                            {0x0E, Array::Kind::real, 8}}};

}  // namespace

bool is_idx(std::string_view bytes) noexcept {
    return bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 &&
           std::ranges::count(idx_types, bytes[2], &IdxType::code) > 0;
}

Array parse_idx(FileContents file) {
    const IdxType type = *std::ranges::find(idx_types, file.bytes[2], &IdxType::code);
    Array array{.name = file.name, .kind = type.kind, .item_bytes = type.item_bytes};
    ByteReader header(bytes_of(file.bytes).subspan(3));
    array.shape.resize(header.read<std::uint8_t>());
    for (std::uint32_t& length : array.shape) {
        length = __builtin_bswap32(header.read<std::uint32_t>());
    }
    if (!header.ok()) {
        throw InputError(
            {file.name, "", "ends within its IDX header", "copy or download it again"});
    }
    array.offset = file.bytes.size() - header.rest().size();
    array.storage = std::move(file.bytes);
    array.normalize(/*big_endian=*/true, /*column_major=*/false);
    return array;
}

}  // namespace fedling
