#include <fedling/link/records.hpp>

#include <algorithm>

#include "link/crypto.hpp"

namespace fedling::link {

std::size_t seal_record(const Crypto& crypto, Cipher& cipher, MutableBytes record,
                        std::size_t payload_bytes) noexcept {
    ByteWriter(record).write(static_cast<std::uint16_t>(payload_bytes));
    crypto.seal(cipher, {}, record.subspan(record_header_bytes, payload_bytes + tag_bytes));
    return payload_bytes + record_overhead_bytes;
}

bool RecordReader::read(const Crypto& crypto, Cipher& cipher, Bytes& input) noexcept {
    while (header_size_ < header_.size()) {
        if (input.empty()) return true;
        header_[header_size_++] = input.front();
        input = input.subspan(1);
    }
    const std::size_t payload_bytes = ByteReader(header_).read<std::uint16_t>();
    const std::size_t sealed_bytes = payload_bytes + tag_bytes;
    if (payload_bytes == 0 || sealed_bytes > inbox_.size()) return false;

    Bytes sealed = at_most(input, sealed_bytes - gathered_);
    input = input.subspan(sealed.size());
    // A record that came in one piece is decrypted from where it lies.
    if (sealed.size() < sealed_bytes) {
        std::copy(sealed.begin(), sealed.end(), inbox_.subspan(gathered_).begin());
        gathered_ += sealed.size();
        if (gathered_ < sealed_bytes) return true;
        sealed = inbox_.first(sealed_bytes);
    }
    clear();
    if (!crypto.open(cipher, {}, sealed, inbox_.data())) return false;
    payload_ = inbox_.first(payload_bytes);
    return true;
}

void RecordReader::clear() noexcept {
    payload_ = {};
    header_size_ = gathered_ = 0;
}

}  // namespace fedling::link
