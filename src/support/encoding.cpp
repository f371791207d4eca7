#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include <fmt/core.h>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

/// Appends `bytes` to `text` as UTF-8, up to the first invalid one. Returns whether all were valid.
bool convert(std::string& bytes, const char* charset, std::string& text) {
    iconv_t converter = iconv_open("UTF-8", charset);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        throw RunError({.cause = fmt::format("this system cannot convert from {}", charset)});
    }
    text.resize(3 * bytes.size());  // No byte of these encodings takes more.
    char* input = bytes.data();
    char* output = text.data();
    std::size_t input_left = bytes.size();
    std::size_t output_left = text.size();
    iconv(converter, &input, &input_left, &output, &output_left);
    iconv_close(converter);
    text.resize(text.size() - output_left);
    return input_left == 0;
}

}  // namespace

std::string to_utf8(std::string bytes, Encoding encoding, const std::string& file) {
    if (bytes.starts_with("\xEF\xBB\xBF")) return std::move(bytes.erase(0, 3));
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) encoding = Encoding::utf16;
    if (encoding == Encoding::utf8) return bytes;

    constexpr std::array charsets{"UTF-8", "UTF-16", "ISO-8859-1", "WINDOWS-1252", "UTF-32LE"};
    const char* const charset = charsets.at(static_cast<std::size_t>(encoding));
    std::string text;
    if (!convert(bytes, charset, text)) {
        throw InputError({file, fmt::format("line {}", 1 + std::ranges::count(text, '\n')),
                          fmt::format("is not valid {}", charset), "save the file as UTF-8"});
    }
    return text;
}

bool is_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](char letter) { return (letter & 0x80) == 0; })) return true;
    std::string bytes(text);
    std::string copy;
    return convert(bytes, "UTF-8", copy);
}

}  // namespace fedling
