#include <fedling/transports/ble.hpp>

#include <algorithm>
#include <cctype>
#include <sstream>

#include <fedling/support/text.hpp>

#include "central.hpp"
#include "peripheral.hpp"

namespace fedling::ble {
namespace {

std::string parse_address(std::string text, const Url& url) {
    constexpr std::string_view form = "XX:XX:XX:XX:XX:XX";
    const auto fits = [](unsigned char found, char wanted) {
        return wanted == ':' ? found == ':' : std::isxdigit(found) != 0;
    };
    if (!std::equal(text.begin(), text.end(), form.begin(), form.end(), fits)) {
        url.refuse(in_quotes(text) + " is not a Bluetooth address",
                   "write one as `fedling scan` shows it, such as ble://C4:7F:51:0A:3B:9E, or just "
                   "ble:// for every peer in range");
    }
    for (char& digit : text) digit = static_cast<char>(std::toupper(digit));
    return text;
}

std::size_t number_option(const Url& url, const std::string& name, std::size_t lowest,
                          std::size_t highest, std::size_t if_absent) {
    if (!url.options.contains(name)) return if_absent;
    const auto value = parse_count(url.options.at(name));
    if (!value || *value < lowest || *value > highest) {
        url.refuse(
            name + " cannot be " + in_quotes(url.options.at(name)),
            "give a number from " + std::to_string(lowest) + " to " + std::to_string(highest));
    }
    return *value;
}

Settings parse_settings(const Url& url, TransportHost::Mode mode) {
    url.allow_options({"adapter", "connections", "packet", "sockets"});
    if (url.port || url.path.size() > 1) {
        url.refuse("has a port or a path", "write ble://, or ble://ADDRESS");
    }
    if (mode == TransportHost::Mode::listen && !url.host.empty()) {
        url.refuse("a listener takes no address", "write ble://, or ble://?adapter=hci1");
    }
    Settings settings;
    std::istringstream addresses(url.host);
    for (std::string address; std::getline(addresses, address, ',');) {
        settings.addresses.insert(parse_address(address, url));
    }
    if (url.options.contains("adapter")) settings.adapter = url.options.at("adapter");
    settings.connections = number_option(url, "connections", 1, 64, settings.connections);
    settings.packet_bytes = number_option(url, "packet", min_packet_bytes,
                                          FEDLING_GATT_PACKET_BYTES, settings.packet_bytes);
    settings.use_sockets = number_option(url, "sockets", 0, 1, 1) == 1;
    return settings;
}

/// Plays its GATT role whenever the adapter is ready, starting afresh each time.
class BleTransport final : public Transport {
public:
    explicit BleTransport(TransportHost& host)
        : host_(host), settings_(parse_settings(host.url, host.mode)) {
        host.require_key("anyone in radio range could join or listen in");
    }

    /// Once open, it redials by itself.
    void open() override {
        if (adapter_) return;
        adapter_.emplace(host_.loop, settings_.adapter, [this] { follow_adapter(); });
        if (listens() && host_.role == Role::leader) {
            host_.warn({.cause = "a leader that advertises serves one worker",
                        .fix = "for more, let the workers listen and the leader connect"});
        }
    }

    [[nodiscard]] bool yields_many() const override { return settings_.addresses.size() != 1; }
    [[nodiscard]] Milliseconds longest_wait() const override {
        return central_ ? central_->longest_wait() : 0;
    }

private:
    [[nodiscard]] bool listens() const { return host_.mode == TransportHost::Mode::listen; }

    void follow_adapter() {
        if (!adapter_->is_ready()) {
            central_.reset();
            peripheral_.reset();
            if (adapter_->trouble()) report(*adapter_->trouble());
            return;
        }
        has_worked_ = true;
        if (listens()) {
            if (!peripheral_) peripheral_.emplace(host_, *adapter_, settings_);
            peripheral_->update();
        } else {
            if (!central_) central_.emplace(host_, *adapter_, settings_);
            central_->update();
        }
    }

    /// Once the adapter has worked, nothing about it may end the run: it can come back.
    void report(const Trouble& trouble) {
        Diagnosis why = trouble.diagnosis;
        why.file = host_.url.text;
        if (!has_worked_ && !trouble.is_only_off) throw RunError(why);
        has_worked_ = true;
        why.cause += "; waiting";
        host_.warn(why);
    }

    TransportHost& host_;
    const Settings settings_;
    std::optional<Adapter> adapter_;
    std::optional<Central> central_;
    std::optional<Peripheral> peripheral_;
    bool has_worked_ = false;
};

}  // namespace
}  // namespace fedling::ble

namespace fedling {

void register_ble(TransportRegistry& registry) {
    registry.add("ble",
                 [](TransportHost& host) { return std::make_unique<ble::BleTransport>(host); });
}

std::vector<BlePeer> scan_ble(const BleScanOptions& options) {
    EventLoop loop;
    Timer end(loop, [&] { loop.stop(); });
    std::optional<ble::Adapter> adapter;
    std::optional<ble::Discovery> discovery;
    adapter.emplace(loop, options.adapter, [&] {
        if (adapter->trouble()) throw RunError(adapter->trouble()->diagnosis);
        if (!adapter->is_ready()) {
            discovery.reset();
        } else if (!discovery) {
            discovery.emplace(loop, *adapter, [](const Diagnosis& why) { throw RunError(why); });
            end.set(EventLoop::now() + options.duration);
        }
    });
    loop.run();
    return adapter->peers();
}

}  // namespace fedling
