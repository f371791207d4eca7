#pragma once

#include <string_view>

namespace fedling {

/// The order of classes that a job does not list: whole numbers first and by value, so that
/// "2" precedes "10", then other names by their bytes.
[[nodiscard]] bool class_precedes(std::string_view left, std::string_view right) noexcept;

}  // namespace fedling
