#include <fedling/support/text.hpp>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace fedling {
namespace {

/// The fewest insertions, deletions and changes of a byte that turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t index = 1; index < row.size(); ++index) {
            const std::size_t changed = diagonal + (letter == to[index - 1] ? 0 : 1);
            diagonal =
                std::exchange(row[index], std::min({changed, row[index] + 1, row[index - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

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

std::string in_quotes(std::string_view text) {
    std::size_t length = 60;
    if (text.size() <= length) return fmt::format("\"{}\"", text);
    while (length > 0 && (text[length] & 0xC0) == 0x80) --length;  // Not within a character.
    return fmt::format("\"{}...\"", text.substr(0, length));
}

std::string listed(std::span<const std::string> names) {
    const std::size_t shown = names.size() <= 16 ? names.size() : 10;
    std::string text;
    for (const std::string& name : names.first(shown)) {
        text += (text.empty() ? "" : ", ") + in_quotes(name);
    }
    if (shown < names.size()) text += fmt::format(" and {} more", names.size() - shown);
    return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    const char* const plural = noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
    const std::string wanted = lower_case(name.substr(0, 64));
    const std::string* nearest = nullptr;
    std::size_t least = wanted.size() / 3 + 2;
    for (const std::string& candidate : known) {
        const std::string offered = lower_case(candidate.substr(0, 64));
        // "batch" for "batch_size" is a nearer miss than its distance shows.
        const bool extends = std::min(wanted.size(), offered.size()) >= 3 &&
                             (offered.starts_with(wanted) || offered.ends_with(wanted) ||
                              wanted.starts_with(offered));
        const std::size_t distance =
            std::min(edit_distance(wanted, offered), extends ? 2 : SIZE_MAX);
        if (distance < least && distance < offered.size()) {
            least = distance;
            nearest = &candidate;
        }
    }
    if (nearest != nullptr) return fmt::format("did you mean {}?", in_quotes(*nearest));
    return known.empty() ? "remove it" : "use one of " + listed(known);
}

std::optional<std::uint32_t> parse_count(std::string_view digits) noexcept {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
    return number;
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return result;
}

}  // namespace fedling
