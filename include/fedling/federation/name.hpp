#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <fedling/spec/bytes.hpp>
#include <fedling/spec/limits.hpp>

namespace fedling {

/// A worker's name, or a label in a message, held by value.
class Name {
public:
    Name() noexcept = default;
    /// Keeps as many whole UTF-8 characters as fit in `limits::worker_name_bytes`.
    Name(std::string_view text) noexcept;

    [[nodiscard]] std::string_view text() const noexcept { return {letters_.data(), size_}; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

private:
    std::array<char, limits::worker_name_bytes> letters_{};
    std::uint8_t size_ = 0;
};

void encode(ByteWriter& writer, const Name& name) noexcept;
void decode(ByteReader& reader, Name& name) noexcept;

}  // namespace fedling
