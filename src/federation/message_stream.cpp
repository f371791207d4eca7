#include <fedling/federation/message_stream.hpp>

#include <algorithm>

namespace fedling {
namespace {

/// Real weights have no runs of it, as they do of zeros: such floats are not numbers.
constexpr std::byte filler_byte{0xFF};
constexpr auto filler = [] {
    std::array<std::byte, 32> bytes{};
    bytes.fill(filler_byte);
    return bytes;
}();

constexpr std::uint32_t long_data_unit = 1024;

/// How many bytes from `first` on look like filler.
std::uint32_t count_filler(const auto& first, const auto& last) noexcept {
    auto end = first;
    while (end != last && *end == filler_byte) ++end;
    return static_cast<std::uint32_t>(end - first);
}

bool is_data(MessageType type) noexcept {
    return type == MessageType::data || type == MessageType::long_data;
}

Bytes take(Bytes& source, std::size_t most) noexcept {
    const Bytes taken = at_most(source, most);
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

MessageReader::Piece MessageReader::release_held() noexcept {
    const Bytes some = at_most(Bytes(filler), held_);
    held_ -= static_cast<std::uint32_t>(some.size());
    return {.type = MessageType::data, .payload = some};
}

std::optional<MessageReader::Piece> MessageReader::next(Bytes& input) noexcept {
    if (held_ != 0 && data_left_ == 0) {
        if (!fill(input, message_header_bytes)) return std::nullopt;
        const auto type = static_cast<MessageType>(buffer_.front());
        if (is_data(type) || type == MessageType::end) return release_held();
        if (type != MessageType::heartbeat) held_ = 0;
    } else if (held_ != 0 && !input.empty()) {
        const Bytes data = at_most(input, data_left_);
        const std::uint32_t more = count_filler(data.begin(), data.end());
        if (more == 0) return release_held();
        input = input.subspan(more);
        data_left_ -= more;
        held_ += more;
        return Piece{.type = MessageType::data};
    }
    std::optional<Piece> piece = next_with_filler(input);
    if (piece && piece->type == MessageType::data) {
        held_ = count_filler(piece->payload.rbegin(), piece->payload.rend());
        piece->payload = piece->payload.first(piece->payload.size() - held_);
    }
    return piece;
}

std::optional<MessageReader::Piece> MessageReader::next_with_filler(Bytes& input) noexcept {
    while (data_left_ == 0) {
        if (!fill(input, message_header_bytes)) return std::nullopt;
        ByteReader header(buffer_);
        const auto type = header.read<MessageType>();
        const auto length = header.read<std::uint16_t>();
        if (is_data(type)) {
            data_left_ = type == MessageType::data ? length : length * long_data_unit;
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
    data_left_ -= static_cast<std::uint32_t>(piece.size());
    return Piece{.type = MessageType::data, .payload = piece};
}

MutableBytes MessageReader::input_in_place(MutableBytes rest_of_body) const noexcept {
    if (held_ != 0 || rest_of_body.size() < least_in_place_bytes) return {};
    if (data_left_ != 0) return at_most(rest_of_body, data_left_);
    // A header comes by itself, so that the data after it can land in its place.
    return rest_of_body.first(buffered_ == 0 ? message_header_bytes : 0);
}

void MessageWriter::start(MessageType type, std::size_t length, std::size_t buffered) noexcept {
    ByteWriter header(buffer_);
    header.write(type);
    header.write(static_cast<std::uint16_t>(length));
    size_ = static_cast<std::uint8_t>(message_header_bytes + buffered);
    sent_ = 0;
}

Bytes MessageWriter::pending() const noexcept {
    if (sent_ < size_) return Bytes(buffer_).first(size_).subspan(sent_);
    return at_most(body_.empty() ? Bytes(filler) : body_, data_left_);
}

void MessageWriter::skip(std::size_t count) noexcept {
    if (sent_ < size_) {
        sent_ = static_cast<std::uint8_t>(sent_ + count);
    } else {
        take(body_, count);
        data_left_ -= static_cast<std::uint32_t>(count);
    }
}

std::size_t MessageWriter::write_some(MutableBytes output) noexcept {
    if (between_messages()) {
        // A `data` message cannot be cut short, so a slow link, which asks for little at a time,
        // gets short ones.
        constexpr std::size_t short_data_bytes = 1024;
        const std::size_t length = output.size() < short_data_bytes ? short_data_bytes : UINT16_MAX;
        data_left_ = static_cast<std::uint32_t>(std::min(length, body_.size()));
        start(MessageType::data, data_left_, 0);
    }
    const Bytes piece = at_most(pending(), output.size());
    std::copy(piece.begin(), piece.end(), output.begin());
    skip(piece.size());
    return piece.size();
}

Bytes MessageWriter::output_in_place() noexcept {
    if (body_.size() < least_in_place_bytes) return {};
    if (between_messages()) {
        // Longer ones would save nothing, and take longer to withdraw.
        constexpr std::size_t most_units = 1024;
        const std::size_t units = std::min<std::size_t>(body_.size() / long_data_unit, most_units);
        data_left_ = static_cast<std::uint32_t>(units * long_data_unit);
        start(MessageType::long_data, units, 0);
    }
    return pending();
}

}  // namespace fedling
