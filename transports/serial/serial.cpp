#include <fedling/transports/serial.hpp>

#include <charconv>
#include <memory>
#include <string>
#include <utility>

#include <fedling/support/text.hpp>

#include "port.hpp"

namespace fedling::serial {
namespace {

struct NumberOption {
    std::string_view name;
    std::string_view meaning;
    std::uint32_t lowest;
    std::uint32_t highest;
    std::uint32_t if_absent;
    std::string_view fix;
};

constexpr NumberOption baud_option{
    "baud",     "a baud rate", 1200,
    20'000'000, 115'200,       "use the rate that the other end does, such as ?baud=115200"};
constexpr NumberOption buffer_option{
    "buffer", "a number of bytes",
    40,       1'000'000,
    0,        "give the size of the board's receive buffer, as in ?buffer=64"};

std::uint32_t value_of(const NumberOption& option, const Url& url) {
    const auto found = url.options.find(option.name);
    if (found == url.options.end()) return option.if_absent;
    const std::string& text = found->second;
    const char* const end = text.data() + text.size();
    std::uint32_t value = 0;
    if (std::from_chars(text.data(), end, value).ptr != end || value < option.lowest ||
        value > option.highest) {
        url.refuse(in_quotes(text) + " is not " + std::string(option.meaning) + " from " +
                       std::to_string(option.lowest) + " to " + std::to_string(option.highest),
                   std::string(option.fix));
    }
    return value;
}

/// A descriptor's connection that gives the port back when it ends.
class PortConnection final : public Connection, private Connection::Listener {
public:
    PortConnection(EventLoop& loop, int descriptor, const ConnectionInfo& info)
        : Connection(info),
          descriptor_(descriptor),
          port_(make_connection(loop, descriptor, info)) {
        port_->report_to(*this);
    }
    ~PortConnection() override { release_port(descriptor_); }

    std::size_t read(MutableBytes buffer) override { return port_->read(buffer); }
    std::size_t write(Bytes bytes) override { return port_->write(bytes); }

private:
    void ready() override { Connection::ready(); }
    void ended(std::string /*error*/) override { Connection::ended("the port is gone"); }

    int descriptor_;
    std::unique_ptr<Connection> port_;
};

/// A wire has no caller and no listener, so both modes just open the port.
class SerialTransport final : public Transport {
public:
    explicit SerialTransport(TransportHost& host) : host_(host) {
        const Url& url = host.url;
        url.allow_options({baud_option.name, buffer_option.name});
        if (!url.host.empty() || url.port || url.path.empty()) {
            url.refuse("does not name a port by its full path",
                       "write three slashes, as in serial:///dev/ttyACM0?baud=115200");
        }
        baud_ = value_of(baud_option, url);
        buffer_bytes_ = value_of(buffer_option, url);
    }

    void open() override {
        const std::string& path = host_.url.path;
        const bool is_first_try = !std::exchange(has_tried_, true);
        const auto result = open_port(path, baud_);
        if (const int* descriptor = std::get_if<int>(&result)) {
            has_opened_ = true;
            host_.connected(
                std::make_unique<PortConnection>(host_.loop, *descriptor,
                                                 ConnectionInfo{.address = path,
                                                                .medium = Medium::serial_line(),
                                                                .needs_key = false,
                                                                .burst_bytes = buffer_bytes_}));
            return;
        }
        // Once the port has worked, nothing about it may end the run: it can be plugged in again.
        const auto& [kind, diagnosis] = std::get<PortFault>(result);
        if ((kind == PortFault::Kind::unfit && !has_opened_) ||
            (kind == PortFault::Kind::unavailable && is_first_try)) {
            host_.url.refuse(diagnosis.cause, diagnosis.fix);
        }
        host_.retry(diagnosis);
    }

    [[nodiscard]] bool yields_many() const override { return false; }

private:
    TransportHost& host_;
    std::uint32_t baud_ = 0;
    std::uint32_t buffer_bytes_ = 0;
    bool has_tried_ = false;
    bool has_opened_ = false;
};

}  // namespace
}  // namespace fedling::serial

void fedling::register_serial(TransportRegistry& registry) {
    registry.add("serial", [](TransportHost& host) {
        return std::make_unique<serial::SerialTransport>(host);
    });
}
