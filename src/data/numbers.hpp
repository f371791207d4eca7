#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The spellings of numbers and labels in text.
namespace fedling {

[[nodiscard]] constexpr bool is_digit(char letter) noexcept {
    return letter >= '0' && letter <= '9';
}

/// `text` without surrounding spaces, tabs and no-break spaces.
[[nodiscard]] std::string_view trim(std::string_view text) noexcept;

/// Whether a trimmed cell is empty, or says that it has no value.
[[nodiscard]] bool is_missing(std::string_view cell);

/// Reads a trimmed cell whose decimal mark is `decimal`. It may have a sign, an exponent and
/// separators between thousands, or be true or false. A value too large for a float is infinite.
[[nodiscard]] std::optional<float> parse_number(std::string_view cell, char decimal);

/// Whether `parse_number` reads the cell with either decimal mark.
[[nodiscard]] bool looks_numeric(std::string_view cell);

/// `canonical_label` for a file whose decimal mark is `decimal`.
[[nodiscard]] std::string canonical_label(std::string_view label, char decimal);

/// `csv_cell` for a label, which stays as it is if it is a number such as -1.
[[nodiscard]] std::string label_cell(std::string_view label);

/// The label that a number stands for.
[[nodiscard]] std::string label_of(double number);

}  // namespace fedling
