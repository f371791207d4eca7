#include <fedling/support/text.hpp>

#include <fmt/core.h>

namespace fedling {

std::string printable(std::string_view text) {
    const auto byte_at = [&](std::size_t index) {
        return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
    };
    std::string result;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const unsigned byte = byte_at(index);
        if (byte < 0x20 || byte == 0x7F) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (byte == 0xC2 && (byte_at(index + 1) & 0xE0U) == 0x80) {
            // U+0080 to U+009F: terminals obey these controls too.
            result += fmt::format("\\u{:04x}", byte_at(++index));
        } else {
            result += text[index];
        }
    }
    return result;
}

}  // namespace fedling
