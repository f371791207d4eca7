#include "data/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include <fedling/data/read.hpp>
#include <fedling/support/csv_cell.hpp>
#include <fedling/support/text.hpp>

#include "data/cleaning.hpp"

namespace fedling {
namespace {

constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view narrow_no_break_space = "\u202F";

bool skip(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

std::string_view take_digits(std::string_view& text) {
    const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
    text.remove_prefix(digits.size());
    return digits;
}

/// The cell as `from_chars` wants it, or nothing if it does not begin as a number does.
std::string plain_spelling(std::string_view cell, char decimal) {
    std::string plain;
    if (skip(cell, "-") || skip(cell, "\u2212")) {
        plain = "-";
    } else {
        skip(cell, "+");
    }
    const std::string_view lead = take_digits(cell);
    if (lead.empty() && !cell.starts_with(decimal)) return {};
    plain += lead;

    if (!lead.empty() && lead.size() <= 3 && lead.front() != '0') {
        const std::array<std::string_view, 6> separators{
            decimal == '.' ? "," : ".", " ", "'", "\u2019", no_break_space, narrow_no_break_space};
        const auto separator = std::ranges::find_if(
            separators, [&](std::string_view mark) { return cell.starts_with(mark); });
        while (separator != separators.end() && skip(cell, *separator)) {
            const std::string_view group = take_digits(cell);
            if (group.size() != 3) return {};
            plain += group;
        }
    }
    if (cell.starts_with('.') && decimal != '.') return {};
    if (skip(cell, {&decimal, 1})) plain += '.';
    return plain += cell;
}

template <typename Number>
std::optional<Number> parse_plain(const std::string& plain) {
    Number value{};
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
    if (error != std::errc{} || end != plain.data() + plain.size()) return std::nullopt;
    return value;
}

}  // namespace

std::string_view trim(std::string_view text) noexcept {
    const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
    if (!text.empty() && is_visible(text.front()) && is_visible(text.back())) return text;
    while (skip(text, " ") || skip(text, "\t") || skip(text, no_break_space)) {
    }
    while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
        text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
    }
    return text;
}

bool is_missing(std::string_view cell) {
    constexpr std::array<std::string_view, 9> spellings{"",    "?",    "na",   "n/a", "#n/a",
                                                        "nan", "-nan", "<na>", "null"};
    return cell.size() <= 4 && std::ranges::count(spellings, lower_case(cell)) != 0;
}

std::optional<float> parse_number(std::string_view cell, char decimal) {
    const std::string plain = plain_spelling(cell, decimal);
    if (const auto value = parse_plain<float>(plain)) return value;
    if (const auto wide = parse_plain<double>(plain)) {
        return std::abs(*wide) < 1 ? 0 : std::numeric_limits<float>::infinity();
    }
    if (cell.size() > 5) return std::nullopt;
    const std::string word = lower_case(cell);
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    return std::nullopt;
}

bool looks_numeric(std::string_view cell) {
    return parse_number(cell, '.') || parse_number(cell, ',');
}

std::string label_cell(std::string_view label) {
    const auto number = parse_plain<double>(std::string(label));
    return number && std::isfinite(*number) ? std::string(label) : csv_cell(label);
}

std::string label_of(double number) {
    const bool is_whole = number == std::floor(number) && std::abs(number) < 0x1p63;
    return is_whole ? std::to_string(static_cast<std::int64_t>(number)) : fmt::format("{}", number);
}

std::string canonical_label(std::string_view label, char decimal) {
    label = trim(label);
    for (const char mark : {decimal, decimal == '.' ? ',' : '.'}) {
        const auto number = parse_plain<double>(plain_spelling(label, mark));
        // Longer identifiers would lose digits, and two of them could become one.
        if (number && std::abs(*number) < 0x1p53) return label_of(*number);
    }
    // Spreadsheets change the case of these two words.
    const std::string word = lower_case(label);
    return word == "true" || word == "false" ? word : composed(label);
}

std::string canonical_label(std::string_view label) {
    return canonical_label(label, '.');
}

}  // namespace fedling
