#include <fedling/runtime/url.hpp>

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

constexpr std::size_t max_url_bytes = 4096;
constexpr std::size_t npos = std::string_view::npos;

/// Returns what comes before `separator`, and leaves in `rest` what comes after.
std::string_view cut(std::string_view& rest, char separator) {
    const std::string_view before = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(before.size() + 1, rest.size()));
    return before;
}

template <typename Number>
bool parse_whole(std::string_view text, Number& number, int base) {
    const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
    return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

std::string unescape(std::string_view text, const Url& url) {
    std::string result;
    for (std::size_t index = 0; index < text.size(); ++index) {
        auto byte = static_cast<unsigned char>(text[index]);
        if (byte == '%') {
            const std::string_view digits = text.substr(index + 1, 2);
            if (digits.size() != 2 || !parse_whole(digits, byte, 16)) {
                url.refuse("a % is not followed by two hexadecimal digits",
                           "write % itself as %25");
            }
            index += 2;
        }
        if (byte == 0) url.refuse("holds a zero byte", "remove it");
        result += static_cast<char>(byte);
    }
    return result;
}

void parse_authority(std::string_view authority, Url& url) {
    std::string_view host = authority;
    std::string_view port;  // With its colon.
    if (authority.starts_with('[')) {
        const std::size_t bracket = authority.find(']');
        if (bracket == npos) url.refuse("a [ has no ]", "write an IPv6 address as [::1]:7070");
        host = authority.substr(1, bracket - 1);
        port = authority.substr(bracket + 1);
    } else if (std::count(authority.begin(), authority.end(), ':') == 1) {
        host = authority.substr(0, authority.find(':'));
        port = authority.substr(host.size());
    }
    url.host = unescape(host, url);
    if (port.empty()) return;
    std::uint16_t number = 0;
    if (!port.starts_with(':') || !parse_whole(port.substr(1), number, 10)) {
        url.refuse(in_quotes(port) + " is not a port", "end the host with :PORT, from 0 to 65535");
    }
    url.port = number;
}

void parse_options(std::string_view query, Url& url) {
    while (!query.empty()) {
        std::string_view value = cut(query, '&');
        const std::string name = unescape(cut(value, '='), url);
        if (name.empty() || value.empty()) {
            url.refuse("an option lacks its name or its value", "write ?NAME=VALUE&NAME=VALUE");
        }
        if (!url.options.emplace(name, unescape(value, url)).second) {
            url.refuse("the option " + in_quotes(name) + " is given twice", "give it once");
        }
    }
}

}  // namespace

Url Url::parse(std::string_view text) {
    if (text.size() > max_url_bytes) {
        throw InputError({.file = in_quotes(text), .cause = "is too long for a URL"});
    }
    Url url{.text = std::string(text)};
    const std::size_t scheme_end = text.find("://");
    if (scheme_end == npos || scheme_end == 0) {
        url.refuse("is not a URL", text.starts_with('/')
                                       ? "for a serial port, write serial://" + url.text
                                       : "start it with its transport, as in tcp://127.0.0.1:7070");
    }
    url.scheme = lower_case(text.substr(0, scheme_end));

    std::string_view query = text.substr(scheme_end + 3);
    const std::string_view location = cut(query, '?');
    const std::string_view authority = location.substr(0, location.find('/'));
    if (authority.find('@') != npos) {
        // The message leaves the URL out, since it may hold a password.
        throw InputError(
            {.cause = "a URL has a login before its host, where logs and other users would see it",
             .fix = "for a broker, end the URL with ?user=NAME&password_file=FILE"});
    }
    parse_authority(authority, url);
    url.path = unescape(location.substr(authority.size()), url);
    parse_options(query, url);
    return url;
}

void Url::refuse(std::string cause, std::string fix) const {
    throw InputError({.file = text, .cause = std::move(cause), .fix = std::move(fix)});
}

void Url::allow_options(std::initializer_list<std::string_view> names) const {
    const std::vector<std::string> known(names.begin(), names.end());
    for (const auto& option : options) {
        if (std::find(known.begin(), known.end(), option.first) != known.end()) continue;
        refuse(scheme + " has no option " + in_quotes(option.first),
               known.empty() ? "remove it" : suggestion(option.first, known));
    }
}

}  // namespace fedling
