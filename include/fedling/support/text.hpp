#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace fedling {

/// `text` with its control characters written as escapes, so that a name from a file or a peer
/// cannot drive the terminal or forge a line of the log.
[[nodiscard]] std::string printable(std::string_view text);

/// `text` in double quotes, cut short if it is long, for a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// The first few of `names` in quotes, and how many more there are.
[[nodiscard]] std::string listed(std::span<const std::string> names);

/// A count and its noun, such as "1 row" or "2 classes".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// The fix for a name that is not among `known`: the nearest, if one is near, or else a list.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string> known);

/// `text` with A to Z in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// The number that all of `digits` spell, if they do.
[[nodiscard]] std::optional<std::uint32_t> parse_count(std::string_view digits) noexcept;

enum class Encoding : std::uint8_t { utf8, utf16, latin1, windows1252, utf32 };

/// Converts `bytes` to UTF-8 without a byte-order mark. Such a mark overrides `encoding`. Text that
/// is already said to be UTF-8 is not checked. Throws InputError, which names `file`.
[[nodiscard]] std::string to_utf8(std::string bytes, Encoding encoding, const std::string& file);

[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace fedling
