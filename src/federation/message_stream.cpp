#include <fedling/federation/message_stream.hpp>

#include <algorithm>

namespace fedling {
namespace {

Bytes take(Bytes& source, std::size_t most) noexcept {
    const Bytes taken = source.first(std::min(most, source.size()));
    source = source.subspan(taken.size());
    return taken;
}

}  // namespace

bool MessageReader::fill(Bytes& input, std::size_t total) noexcept {
    if (buffered_ >= total) return true;
    const Bytes taken = take(input, total - buffered_);
    std::copy(taken.begin(), taken.end(), buffer_.begin() + buffered_);
    buffered_ = static_cast<std::uint8_t>(buffered_ + taken.size());
    return buffered_ == total;
}

std::optional<MessageReader::Piece> MessageReader::next(Bytes& input) noexcept {
    while (data_left_ == 0) {
        if (!fill(input, message_header_bytes)) return std::nullopt;
        ByteReader header(buffer_);
        const auto type = header.read<MessageType>();
        const auto length = header.read<std::uint16_t>();
        if (type == MessageType::data) {
            data_left_ = length;
            buffered_ = 0;
            continue;
        }
        if (length > message::max_bytes) return Piece{.type = type, .too_long = true};
        if (!fill(input, message_header_bytes + length)) return std::nullopt;
        buffered_ = 0;
        return Piece{.type = type, .payload = header.read_bytes(length)};
    }
    if (input.empty()) return std::nullopt;
    const Bytes piece = take(input, data_left_);
    data_left_ = static_cast<std::uint16_t>(data_left_ - piece.size());
    return Piece{.type = MessageType::data, .payload = piece};
}

void MessageWriter::start(MessageType type, std::size_t length, std::size_t buffered) noexcept {
    ByteWriter header(buffer_);
    header.write(type);
    header.write(static_cast<std::uint16_t>(length));
    size_ = static_cast<std::uint8_t>(message_header_bytes + buffered);
    sent_ = 0;
}

std::size_t MessageWriter::write_some(MutableBytes output) noexcept {
    if (sent_ == size_ && data_left_ == 0 && !body_.empty()) {
        // A `data` message cannot be cut short, so a slow link, which asks for little at a time,
        // gets short ones.
        constexpr std::size_t short_data_bytes = 1024;
        const std::size_t length = output.size() < short_data_bytes ? short_data_bytes : UINT16_MAX;
        data_left_ = static_cast<std::uint16_t>(std::min(length, body_.size()));
        start(MessageType::data, data_left_, 0);
    }
    if (sent_ < size_) {
        const std::size_t count = std::min<std::size_t>(size_ - sent_, output.size());
        std::copy_n(buffer_.begin() + sent_, count, output.begin());
        sent_ = static_cast<std::uint8_t>(sent_ + count);
        return count;
    }
    output = output.first(std::min<std::size_t>(data_left_, output.size()));
    const Bytes piece = take(body_, output.size());
    std::fill(std::copy(piece.begin(), piece.end(), output.begin()), output.end(), std::byte{});
    data_left_ = static_cast<std::uint16_t>(data_left_ - output.size());
    return output.size();
}

}  // namespace fedling
