#include "settings.hpp"

#include <fstream>

#include <mosquitto.h>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling::mqtt {
namespace {

std::string option(const Url& url, std::string_view name) {
    const auto found = url.options.find(name);
    return found == url.options.end() ? "" : found->second;
}

std::string file_option(const Url& url, std::string_view name) {
    std::string path = option(url, name);
    if (!path.empty() && !std::ifstream(path)) {
        url.refuse("cannot read " + in_quotes(path),
                   "check the path in " + std::string(name) + "=");
    }
    return path;
}

std::string password_in(const std::string& path, const Url& url) {
    std::string line(1024, '\0');
    std::ifstream(path).getline(line.data(), static_cast<std::streamsize>(line.size()));
    line.resize(line.find_first_of(std::string_view("\r\0", 2)));
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.empty() || mosquitto_validate_utf8(line.data(), static_cast<int>(line.size())) != 0) {
        url.refuse(in_quotes(path) + " does not start with a password",
                   "put it on the file's first line, in UTF-8");
    }
    return line;
}

bool is_loopback(const std::string& host) {
    return host == "127.0.0.1" || host == "::1" || lower_case(host) == "localhost";
}

}  // namespace

BrokerSettings settings_from(const Url& url) {
    url.allow_options({"user", "password_file", "ca", "certificate", "certificate_key"});
    const bool tls = url.scheme == "mqtts";
    BrokerSettings settings{.host = url.host,
                            .port = url.port.value_or(tls ? 8883 : 1883),
                            .topic = url.path.substr(url.path.empty() ? 0 : 1),
                            .user = option(url, "user"),
                            .tls = tls,
                            .authority_file = file_option(url, "ca"),
                            .certificate_file = file_option(url, "certificate"),
                            .certificate_key_file = file_option(url, "certificate_key")};
    if (settings.topic.ends_with('/')) settings.topic.pop_back();
    if (settings.host.empty() || settings.port == 0 || settings.topic.empty()) {
        url.refuse("does not name a broker and a topic",
                   "write " + url.scheme + "://HOST:PORT/TOPIC");
    }
    const std::string& topic = settings.topic;
    if (mosquitto_pub_topic_check(topic.c_str()) != 0 ||
        mosquitto_validate_utf8(topic.data(), static_cast<int>(topic.size())) != 0) {
        url.refuse("the topic has a wildcard, or is not text",
                   "use a plain one, such as /fedling/garden");
    }
    if (settings.certificate_file.empty() != settings.certificate_key_file.empty()) {
        url.refuse("has only one of certificate= and certificate_key=", "give both");
    }
    if (!tls && !(settings.authority_file.empty() && settings.certificate_file.empty())) {
        url.refuse("names certificates, but does not use TLS", "start it with mqtts://");
    }
    if (const std::string path = file_option(url, "password_file"); !path.empty()) {
        if (settings.user.empty()) url.refuse("has a password, but no user", "add user=NAME");
        if (!tls && !is_loopback(settings.host)) {
            url.refuse("would send the password in clear", "start it with mqtts://");
        }
        settings.password = password_in(path, url);
    }
    return settings;
}

}  // namespace fedling::mqtt
