#include "discovery.hpp"

#include <utility>

#include <fedling/c_api/gatt.h>

namespace fedling::ble {
namespace {

constexpr Milliseconds check_interval = 3000;

}  // namespace

Discovery::Discovery(EventLoop& loop, Adapter& adapter,
                     std::function<void(const Diagnosis&)> failed)
    : adapter_(adapter),
      path_(adapter.path()),
      failed_(std::move(failed)),
      timer_(loop, [this] { check(); }) {
    start();
}

Discovery::~Discovery() {
    adapter_.bus().tell({path_, adapter_interface, "StopDiscovery"});
}

void Discovery::start() {
    const auto started = [this](Message& reply) {
        timer_.set(EventLoop::now() + check_interval);
        const auto error = reply.error();
        has_started_ = !error;
        if (error && !error->is("InProgress")) failed_(explain("scan", *error));
    };
    const Properties filter{{"UUIDs", Names{FEDLING_GATT_SERVICE}},
                            {"Transport", std::string("le")}};
    call_ = adapter_.bus().call({path_, adapter_interface, "SetDiscoveryFilter"}, {filter},
                                [this, started](Message& reply) {
                                    if (reply.error()) return started(reply);
                                    call_ = adapter_.bus().call(
                                        {path_, adapter_interface, "StartDiscovery"}, {}, started);
                                });
}

void Discovery::check() {
    if (has_started_ && adapter_.properties(path_, adapter_interface).get<bool>("Discovering")) {
        timer_.set(EventLoop::now() + check_interval);
    } else {
        start();
    }
}

}  // namespace fedling::ble
