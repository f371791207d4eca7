#include "data/csv_cursor.hpp"

#include <algorithm>
#include <charconv>

#include "data/numbers.hpp"

namespace fedling {

void CsvCursor::skip_lines(std::uint32_t count) noexcept {
    for (; count > 0 && at_ != end_; --count) {
        while (!is_line_end(at_)) ++at_;
        end_line();
    }
}

bool CsvCursor::next_row() noexcept {
    constexpr char dos_end_of_file = '\x1A';
    if (!row_ended_) return true;
    while (at_ != end_) {
        // A spreadsheet writes a blank row as its delimiters, perhaps around empty quotes.
        const char* at = at_;
        while (is_padding(*at) || *at == delimiter_ || *at == dos_end_of_file ||
               (at[0] == '"' && at[1] == '"')) {
            at += *at == '"' ? 2 : 1;
        }
        if (!is_line_end(at)) {
            row_ended_ = false;
            return true;
        }
        at_ = at;
        end_line();
    }
    return false;
}

std::string_view CsvCursor::next_cell() {
    while (is_padding(*at_)) ++at_;
    const std::string_view cell = *at_ == '"' ? take_quoted() : take_unquoted();
    end_cell();
    return trim(cell);
}

const char* CsvCursor::parse_long_number(const char* start, const char* mark,
                                         float& value) const noexcept {
    if (mark != nullptr && *mark == '.') {
        const auto [end, error] = std::from_chars(start, end_, value);
        return error == std::errc{} ? end : nullptr;
    }
    // from_chars knows only the point, so it reads a copy that has one in place of the comma.
    std::array<char, 48> copy{};
    const auto size = std::min(std::ssize(copy), end_ - start);
    std::copy_n(start, size, copy.data());
    if (mark != nullptr && mark - start < size) copy[mark - start] = '.';
    const auto [end, error] = std::from_chars(copy.data(), copy.data() + size, value);
    const auto length = end - copy.data();
    // Where no mark was seen, a point can only be a separator between thousands.
    const bool has_stray_point = mark == nullptr && std::count(start, start + length, '.') > 0;
    return error != std::errc{} || length == std::ssize(copy) || has_stray_point ? nullptr
                                                                                 : start + length;
}

void CsvCursor::end_cell() noexcept {
    if (delimiter_ == ' ') {
        while (is_padding(*at_)) ++at_;
    }
    if (is_line_end(at_)) {
        end_line();
    } else if (delimiter_ != ' ') {
        ++at_;
    }
}

void CsvCursor::end_line() noexcept {
    if (*at_ == '\r' && at_[1] == '\n') ++at_;
    if (at_ != end_) ++at_;
    ++line_;
    row_ended_ = true;
}

std::string_view CsvCursor::take_unquoted() noexcept {
    const char* const start = at_;
    while (!is_line_end(at_) && !is_delimiter(*at_)) ++at_;
    return {start, at_};
}

std::string_view CsvCursor::take_quoted() {
    const std::uint32_t first_line = line_;
    unquoted_.clear();
    for (++at_; at_ != end_; ++at_) {
        if (*at_ == '"') {
            ++at_;
            if (*at_ != '"') {
                const std::string_view rest = take_unquoted();
                has_stray_quote_ |= line_ != first_line && !trim(rest).empty();
                return unquoted_ += rest;
            }
        }
        if (*at_ == '\r' && at_[1] == '\n') continue;
        line_ += is_line_end(at_) ? 1 : 0;
        unquoted_ += *at_;
    }
    has_stray_quote_ = true;
    return unquoted_;
}

}  // namespace fedling
