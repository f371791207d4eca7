#pragma once

#include <string>

#include <fedling/support/error.hpp>

namespace fedling::test {

/// The message of the error that `action` throws, or "accepted".
template <typename Kind = InputError>
std::string refusal(const auto& action) {
    try {
        static_cast<void>(action());
    } catch (const Kind& error) {
        return error.what();
    }
    return "accepted";
}

}  // namespace fedling::test
