#pragma once

#include <cstdint>
#include <string>

#include <fedling/runtime/url.hpp>

namespace fedling::mqtt {

/// How to reach a broker. Empty members are not in use.
struct BrokerSettings {
    std::string host;
    std::uint16_t port = 0;
    std::string topic;
    std::string user;
    std::string password;
    bool tls = false;
    std::string authority_file;  ///< In place of the system's certificate authorities.
    std::string certificate_file;
    std::string certificate_key_file;
};

/// Throws InputError.
BrokerSettings settings_from(const Url& url);

}  // namespace fedling::mqtt
