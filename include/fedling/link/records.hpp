#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <fedling/link/key.hpp>
#include <fedling/link/noise.hpp>
#include <fedling/spec/bytes.hpp>

/// An encrypted record is the length of its payload, the encrypted payload, and a tag.
namespace fedling::link {

inline constexpr std::size_t record_header_bytes = 2;
inline constexpr std::size_t record_overhead_bytes = record_header_bytes + tag_bytes;

/// Turns the payload that lies `record_header_bytes` into `record` into a record. Returns its size.
std::size_t seal_record(const Crypto& crypto, Cipher& cipher, MutableBytes record,
                        std::size_t payload_bytes) noexcept;

/// Gathers records from a stream, and gives out a payload only once its tag is checked.
class RecordReader {
public:
    /// The inbox holds a payload and its tag. It may be swapped while `holds_bytes` is false.
    void use_inbox(MutableBytes inbox) noexcept { inbox_ = inbox; }
    [[nodiscard]] bool holds_bytes() const noexcept { return gathered_ != 0 || !payload_.empty(); }

    /// Takes bytes off the front of `input`, up to the end of one record. `payload` must be empty.
    /// Returns false if the record is forged, empty or too long.
    [[nodiscard]] bool read(const Crypto& crypto, Cipher& cipher, Bytes& input) noexcept;

    [[nodiscard]] Bytes payload() const noexcept { return payload_; }
    void consume(std::size_t bytes) noexcept { payload_ = payload_.subspan(bytes); }
    void clear() noexcept;

private:
    MutableBytes inbox_;
    Bytes payload_;
    std::array<std::byte, record_header_bytes> header_{};
    std::size_t header_size_ = 0;
    std::size_t gathered_ = 0;
};

}  // namespace fedling::link
