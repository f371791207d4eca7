#pragma once

#include <string>
#include <string_view>

namespace fedling {

/// `text` as one cell of a CSV file. Its control characters become escapes, and if a spreadsheet
/// would run it as a formula, an apostrophe goes before it.
[[nodiscard]] std::string csv_cell(std::string_view text);

}  // namespace fedling
