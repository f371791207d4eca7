#include "runtime/debug_lines.hpp"

#include <algorithm>

#include <fedling/support/text.hpp>

namespace fedling {
namespace {

constexpr std::size_t longest_line = 200;
/// Random bytes seldom hold so many letters in a row before a line end.
constexpr std::size_t shortest_after_noise = 6;

bool is_text(char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return byte >= 0x20 || letter == '\t' || letter == '\x1b';
}

/// All of a line of valid text; otherwise the plain ASCII that it ends with.
std::string text_part(const std::string& line, bool follows_noise) {
    if (!follows_noise && is_utf8(line)) return line;
    const auto last_junk = std::find_if(line.rbegin(), line.rend(),
                                        [](char letter) { return letter < ' ' || letter > '~'; });
    std::string tail(last_junk.base(), line.end());
    return tail.size() >= shortest_after_noise ? tail : std::string();
}

}  // namespace

std::vector<std::string> DebugLines::add(Bytes bytes) {
    std::vector<std::string> lines;
    for (const char letter : text_of(bytes)) {
        if (letter == '\n' || line_.size() == longest_line) {
            std::string text = text_part(line_, follows_noise_);
            follows_noise_ = false;
            if (!text.empty()) lines.push_back(std::move(text));
            line_.clear();
        }
        if (is_text(letter)) {
            line_ += letter == '\t' ? ' ' : letter;
        } else if (letter != '\n' && letter != '\r') {
            line_.clear();
            follows_noise_ = true;
        }
    }
    return lines;
}

}  // namespace fedling
