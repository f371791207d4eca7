#pragma once

#include <string>
#include <string_view>

namespace fedling {

/// `text` with its control characters written as escapes, so that a name from a file or a peer
/// cannot drive the terminal or forge a line of the log.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace fedling
