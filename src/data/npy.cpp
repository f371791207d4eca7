#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/bytes.hpp>
#include <fedling/support/text.hpp>

#include "data/array.hpp"
#include "data/npy_writer.hpp"
#include "data/numbers.hpp"

namespace fedling {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// The header: a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2)}.
class Header {
public:
    Header(std::string_view text, const std::string& file) : text_(text), file_(file) {}

    /// The text from a key's value on.
    [[nodiscard]] std::string_view value_of(std::string_view key) const {
        const std::size_t colon = text_.find(':', text_.find(key));
        if (colon == std::string_view::npos) damaged();
        return trim(text_.substr(colon + 1));
    }

    [[nodiscard]] std::string_view type() const {
        const std::string_view value = value_of("descr");
        if (value.starts_with('[')) {
            throw InputError({file_, "", "holds records with named fields",
                              "save a plain array, or CSV with a header"});
        }
        const std::size_t end = value.find_first_of("'\"", 1);
        if (end == std::string_view::npos || end < 3) damaged();
        return value.substr(1, end - 1);
    }

    [[nodiscard]] bool is_column_major() const {
        const std::string_view value = value_of("fortran_order");
        if (!value.starts_with("True") && !value.starts_with("False")) damaged();
        return value.starts_with("True");
    }

    [[nodiscard]] std::vector<std::uint32_t> shape() const {
        constexpr std::size_t most_axes = 64;
        std::string_view rest = value_of("shape");
        if (!rest.starts_with('(')) damaged();
        std::vector<std::uint32_t> lengths;
        for (rest = trim(rest.substr(1)); !rest.starts_with(')');) {
            const auto [end, error] =
                std::from_chars(rest.data(), rest.data() + rest.size(), lengths.emplace_back());
            if (error != std::errc{} || lengths.size() > most_axes) damaged();
            // Python 2 wrote long integers as 3L.
            rest.remove_prefix(
                std::min(rest.find_first_not_of("L, ", end - rest.data()), rest.size()));
        }
        return lengths;
    }

    [[noreturn]] void damaged() const {
        throw InputError({file_, "", "its NPY header is cut short or damaged",
                          "copy it again, or write it again with numpy.save"});
    }

private:
    std::string_view text_;
    const std::string& file_;
};

/// Reads a type such as "<f4": the byte order, the kind and the size.
void set_type(Array& array, std::string_view type) {
    if (type[1] == 'O') {
        throw InputError({array.name, "", "holds pickled Python objects, which are never loaded",
                          "save numbers instead, as with numpy.save(file, x.astype('float32'))"});
    }
    std::uint16_t size = 0;
    const bool has_size =
        std::from_chars(type.data() + 2, type.data() + type.size(), size).ec == std::errc{};
    const bool is_word = std::has_single_bit(size) && size <= 8;
    bool is_known = false;
    const auto accept = [&](char letter, Array::Kind kind, bool size_is_valid) {
        if (type[1] != letter || !has_size || !size_is_valid) return;
        array.kind = kind;
        is_known = true;
    };
    accept('b', Array::Kind::unsigned_integer, size == 1);
    accept('u', Array::Kind::unsigned_integer, is_word);
    accept('i', Array::Kind::signed_integer, is_word);
    accept('f', Array::Kind::real, is_word && size > 1);
    accept('S', Array::Kind::bytes, size > 0);
    accept('U', Array::Kind::unicode, size > 0);
    if (!is_known) {
        throw InputError({array.name, "",
                          fmt::format("holds values of the type {}", in_quotes(type)),
                          "convert them with x.astype('float32')"});
    }
    array.item_bytes = array.kind == Array::Kind::unicode ? 4U * size : size;
}

}  // namespace

bool is_npy(std::string_view bytes) noexcept {
    return bytes.starts_with(magic);
}

Array parse_npy(FileContents file) {
    ByteReader reader(bytes_of(file.bytes));
    const bool has_magic = text_of(reader.read_bytes(magic.size())) == magic;
    const auto major = reader.read<std::uint8_t>();
    static_cast<void>(reader.read<std::uint8_t>());
    const std::size_t length =
        major == 1 ? reader.read<std::uint16_t>() : reader.read<std::uint32_t>();
    const Header header(text_of(reader.read_bytes(length)), file.name);
    if (!has_magic || !reader.ok() || major < 1 || major > 3) header.damaged();

    Array array{.name = file.name, .shape = header.shape()};
    set_type(array, header.type());
    const bool big_endian = header.type().starts_with('>');
    const bool column_major = header.is_column_major();
    array.offset = file.bytes.size() - reader.rest().size();
    array.storage = std::move(file.bytes);
    array.normalize(big_endian, column_major);
    return array;
}

std::string encode_npy(std::span<const float> values, std::size_t rows, std::size_t columns) {
    constexpr std::uint8_t header_bytes = 118;  // The data then starts at a multiple of 64.
    const std::string header = fmt::format(
        "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
    std::string bytes(magic);
    bytes += {1, 0, header_bytes, 0};
    bytes += fmt::format("{:{}}\n", header, header_bytes - 1);
    return bytes += text_of(std::as_bytes(values));
}

}  // namespace fedling
