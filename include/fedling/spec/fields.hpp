#pragma once

#include <cstdint>

#include <fedling/spec/bytes.hpp>

/// Visitors that let a binary form list its fields once, for writing and for reading alike. A field
/// is a number, an enum, a flag, or a type with `encode` and `decode` functions of its own.
namespace fedling {

struct WriteFields {
    ByteWriter& writer;

    void write(bool flag) const noexcept { writer.write<std::uint8_t>(flag ? 1 : 0); }
    template <typename T>
    void write(const T& field) const noexcept {
        if constexpr (WireScalar<T>) {
            writer.write(field);
        } else {
            encode(writer, field);
        }
    }
    void operator()(const auto&... fields) const noexcept { (write(fields), ...); }
};

struct ReadFields {
    ByteReader& reader;

    void read(bool& flag) const noexcept { flag = reader.read<std::uint8_t>() != 0; }
    template <typename T>
    void read(T& field) const noexcept {
        if constexpr (WireScalar<T>) {
            field = reader.read<T>();
        } else {
            decode(reader, field);
        }
    }
    void operator()(auto&... fields) const noexcept { (read(fields), ...); }
};

}  // namespace fedling
