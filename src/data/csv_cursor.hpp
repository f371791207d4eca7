#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace fedling {

/// Walks through CSV text cell by cell. Lines may end in LF, CRLF or CR.
class CsvCursor {
public:
    /// Borrows `text`. The null after a string's last byte ends every scan.
    CsvCursor(const std::string& text, char delimiter) noexcept
        : at_(text.c_str()), end_(at_ + text.size()), delimiter_(delimiter) {}

    void skip_lines(std::uint32_t count) noexcept;

    /// If a row has ended, moves to the next that is not blank. False if there is none.
    [[nodiscard]] bool next_row() noexcept;
    [[nodiscard]] bool row_ended() const noexcept { return row_ended_; }

    /// The next cell, unquoted and trimmed. It lasts until the next call.
    [[nodiscard]] std::string_view next_cell();

    /// Takes the next cell if it is a finite number in its usual spelling. Nearly all cells are,
    /// so this decides how fast a file loads.
    [[nodiscard]] bool next_plain_number(char decimal, float& value) noexcept;

    [[nodiscard]] char delimiter() const noexcept { return delimiter_; }
    [[nodiscard]] std::uint32_t line() const noexcept { return line_; }
    [[nodiscard]] std::size_t bytes_left() const noexcept { return end_ - at_; }
    /// Whether a quote has run on over the end of its row, and so swallowed others.
    [[nodiscard]] bool has_stray_quote() const noexcept { return has_stray_quote_; }

private:
    [[nodiscard]] bool is_line_end(const char* at) const noexcept {
        return *at == '\n' || *at == '\r' || at == end_;
    }
    [[nodiscard]] bool is_delimiter(char letter) const noexcept {
        return letter == delimiter_ || (letter == '\t' && delimiter_ == ' ');
    }
    [[nodiscard]] bool is_padding(char letter) const noexcept {
        return letter == ' ' || (letter == '\t' && delimiter_ != '\t');
    }

    /// Returns the end of the number, or null. `mark` is its decimal mark, if it has decimals.
    [[nodiscard]] const char* parse_long_number(const char* start, const char* mark,
                                                float& value) const noexcept;
    void end_cell() noexcept;
    void end_line() noexcept;
    [[nodiscard]] std::string_view take_unquoted() noexcept;
    [[nodiscard]] std::string_view take_quoted();

    const char* at_;
    const char* end_;
    char delimiter_;
    std::uint32_t line_ = 1;
    bool row_ended_ = true;
    bool has_stray_quote_ = false;
    std::string unquoted_;
};

[[gnu::always_inline]] inline bool CsvCursor::next_plain_number(char decimal,
                                                                float& value) noexcept {
    const char* start = at_;
    while (*start == ' ') ++start;
    const bool is_quoted = *start == '"';
    if (is_quoted) ++start;
    const bool negative = *start == '-';
    const char* at = start + (negative ? 1 : 0);

    std::uint32_t mantissa = 0;
    const auto take_digits = [&] {
        const char* const first = at;
        for (; *at >= '0' && *at <= '9'; ++at) mantissa = mantissa * 10 + (*at - '0');
        return at - first;
    };
    const auto whole_digits = take_digits();
    std::ptrdiff_t decimals = 0;
    if (*at == decimal && (is_quoted || decimal != delimiter_)) {
        ++at;
        decimals = take_digits();
    }
    if (whole_digits == 0) return false;

    // Up to seven digits, both operands are exact, so the quotient is what from_chars would give.
    static constexpr std::array powers{1e0F, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F};
    if (whole_digits + decimals <= 7 && *at != 'e' && *at != 'E') {
        value = static_cast<float>(mantissa) / powers[decimals];
        if (negative) value = -value;
    } else {
        at = parse_long_number(start, decimals > 0 ? at - decimals - 1 : nullptr, value);
        if (at == nullptr) return false;
    }
    if (is_quoted && *at != '"') return false;
    if (is_quoted) ++at;
    if (*at == delimiter_ && delimiter_ != ' ') {
        at_ = at + 1;
        return true;
    }
    if (!is_line_end(at) && !is_delimiter(*at)) return false;
    at_ = at;
    end_cell();
    return true;
}

}  // namespace fedling
