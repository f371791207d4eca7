#include <fedling/runtime/transport.hpp>

#include <vector>

#include <fedling/support/text.hpp>

#include "runtime/link_wording.hpp"

namespace fedling {

void TransportHost::require_key(const std::string& because) const {
    if (!has_key) url.refuse(because + ", so it needs a key", std::string(how_to_make_keys));
}

void TransportRegistry::add(const std::string& scheme, Factory factory) {
    factories_.insert_or_assign(lower_case(scheme), std::move(factory));
}

std::unique_ptr<Transport> TransportRegistry::create(TransportHost& host) const {
    const std::string& scheme = host.url.scheme;
    if (const auto found = factories_.find(scheme); found != factories_.end()) {
        return found->second(host);
    }
    std::vector<std::string> known;
    known.reserve(factories_.size());
    for (const auto& entry : factories_) known.push_back(entry.first);

    std::string fix =
        known.empty() ? "add one to the TransportRegistry" : suggestion(scheme, known);
    if (scheme == "tcp" || scheme == "serial" || scheme == "ble") {
        fix = "link fedling::" + scheme + " and call fedling::register_" + scheme + "(registry)";
    } else if (scheme == "mqtt" || scheme == "mqtts") {
        fix =
            "build Fedling with the package libmosquitto-dev; in your own program, also link "
            "fedling::mqtt and call fedling::register_mqtt(registry)";
    }
    host.url.refuse("there is no transport called " + in_quotes(scheme), fix);
}

}  // namespace fedling
