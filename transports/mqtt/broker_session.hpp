#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <fedling/runtime/event_loop.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/support/error.hpp>

#include "settings.hpp"

namespace fedling::mqtt {

/// The most that one message carries. Larger ones are ignored.
inline constexpr std::size_t packet_bytes = 4096;

struct Message {
    std::string topic;
    std::vector<std::byte> payload;
};

/// One connection to a broker, with one subscription, at QoS 0. libmosquitto blocks while it looks
/// up a name and connects, so it runs on a thread of its own. Callbacks come on the loop's thread,
/// and never once the session is destroyed.
class BrokerSession {
public:
    struct Callbacks {
        std::function<void()> subscribed;
        std::function<void(Message)> received;
        /// `refused` tells a broker's "no" from its absence.
        std::function<void(const Diagnosis&, bool refused)> ended;
    };

    BrokerSession(EventLoop& loop, const BrokerSettings& settings, std::string filter,
                  Callbacks callbacks);
    /// Waits a moment for what has been published to leave.
    ~BrokerSession();

    /// Drops the message if there is no subscription yet, or if the broker has fallen far behind.
    void publish(const std::string& topic, Bytes payload);

private:
    class Client;
    std::shared_ptr<Client> client_;
    std::thread thread_;
};

}  // namespace fedling::mqtt
