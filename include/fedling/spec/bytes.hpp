#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace fedling {

static_assert(std::endian::native == std::endian::little,
              "the wire and the files are little-endian, and numbers are copied as they are");

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

/// A number or an enum: something whose binary form is its bytes.
template <typename T>
concept WireScalar = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>;

inline Bytes bytes_of(std::string_view text) noexcept {
    return std::as_bytes(std::span(text));
}

inline std::string_view text_of(Bytes bytes) noexcept {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename Byte>
std::span<Byte> at_most(std::span<Byte> bytes, std::size_t count) noexcept {
    return bytes.first(count < bytes.size() ? count : bytes.size());
}

/// Copies `piece` to the start of `place`, unless it was read into there.
inline void put(Bytes piece, MutableBytes place) noexcept {
    if (!piece.empty() && piece.data() != place.data()) {
        std::memcpy(place.data(), piece.data(), piece.size());
    }
}

/// Writes fields into a buffer. Past its end it only counts, so an empty buffer measures a form.
class ByteWriter {
public:
    explicit ByteWriter(MutableBytes buffer = {}) noexcept : buffer_(buffer) {}

    template <WireScalar T>
    void write(T value) noexcept {
        write_bytes(std::as_bytes(std::span(&value, 1)));
    }

    void write_bytes(Bytes bytes) noexcept {
        if (!bytes.empty() && size_ + bytes.size() <= buffer_.size()) {
            std::memcpy(buffer_.data() + size_, bytes.data(), bytes.size());
        }
        size_ += bytes.size();
    }

    /// The bytes that the fields so far take, whether or not they fitted.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool fits() const noexcept { return size_ <= buffer_.size(); }

private:
    MutableBytes buffer_;
    std::size_t size_ = 0;
};

/// Reads fields from untrusted bytes. Past the end it gives zeros and `ok()` turns false for good,
/// so a parser can read every field and check once.
class ByteReader {
public:
    explicit ByteReader(Bytes bytes) noexcept : rest_(bytes) {}

    /// An enum comes back as it was sent, perhaps with a value that has no name.
    template <WireScalar T>
    [[nodiscard]] T read() noexcept {
        T value{};
        const Bytes field = read_bytes(sizeof value);
        if (!field.empty()) std::memcpy(&value, field.data(), sizeof value);
        return value;
    }

    /// Returns a view of the next `count` bytes, or an empty one if there are too few.
    [[nodiscard]] Bytes read_bytes(std::size_t count) noexcept {
        if (count > rest_.size()) {
            fail();
            return {};
        }
        const Bytes field = rest_.first(count);
        rest_ = rest_.subspan(count);
        return field;
    }

    /// For a parser that has found a field to be invalid.
    void fail() noexcept {
        ok_ = false;
        rest_ = {};
    }

    [[nodiscard]] bool ok() const noexcept { return ok_; }
    [[nodiscard]] Bytes rest() const noexcept { return rest_; }

private:
    Bytes rest_;
    bool ok_ = true;
};

}  // namespace fedling
