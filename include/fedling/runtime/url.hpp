#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fedling {

/// SCHEME://[HOST][:PORT][/PATH][?NAME=VALUE&...], with %XX escapes undone.
struct Url {
    /// Throws `InputError`.
    [[nodiscard]] static Url parse(std::string_view text);

    /// Throws an `InputError` that names this URL.
    [[noreturn]] void refuse(std::string cause, std::string fix) const;
    /// Refuses any option that is not listed.
    void allow_options(std::initializer_list<std::string_view> names) const;

    std::string text;    ///< As the user wrote it.
    std::string scheme;  ///< In lower case.
    /// An IPv6 address loses its brackets. With several colons and no brackets, as in a Bluetooth
    /// address, everything is the host.
    std::string host;
    std::optional<std::uint16_t> port;
    std::string path;  ///< With its leading slash.
    std::map<std::string, std::string, std::less<>> options;
};

}  // namespace fedling
