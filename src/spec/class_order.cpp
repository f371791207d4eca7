#include <fedling/spec/class_order.hpp>

#include <charconv>
#include <cstdint>
#include <optional>

namespace fedling {
namespace {

std::optional<std::int64_t> whole_number(std::string_view name) noexcept {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), value);
    if (error != std::errc{} || end != name.data() + name.size()) return std::nullopt;
    return value;
}

}  // namespace

bool class_precedes(std::string_view left, std::string_view right) noexcept {
    const auto left_number = whole_number(left);
    const auto right_number = whole_number(right);
    if (left_number == right_number) return left < right;
    if (left_number && right_number) return *left_number < *right_number;
    return left_number.has_value();
}

}  // namespace fedling
