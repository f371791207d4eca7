#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <fedling/runtime/transport.hpp>

namespace fedling::swarm {

struct PageOptions {
    std::uint16_t port = 0;  ///< On 127.0.0.1; 0 takes any that is free.

    /// The URL of a monitor micro:bit, such as serial:///dev/ttyACM0. The page then shows the real
    /// class that it hears, and nothing is simulated.
    std::string monitor;

    std::uint8_t groups = 4;  ///< Of simulated micro:bits, up to 10.
    std::uint8_t lesson = 1;
    float loss = 0.1F;
    std::uint64_t seed = 0;
    /// A URL to listen on for emulated boards, which then share the simulated radio.
    std::string hub;

    /// Takes what a user should know, such as that the monitor is unplugged.
    std::function<void(const std::string& line)> log;
};

/// Serves a class's live page, for as long as it exists and the loop runs.
class ClassPage {
public:
    /// `transports` needs those that the options' URLs name. Throws an `Error` for bad options.
    ClassPage(EventLoop& loop, const TransportRegistry& transports, const PageOptions& options);
    ~ClassPage();

    [[nodiscard]] std::string url() const;
    /// The hub's URL as bound, so with the real port in place of port 0. Empty if there is none.
    [[nodiscard]] std::string hub_url() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling::swarm
