#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include <fedling/runtime/network.hpp>
#include <fedling/transports/serial.hpp>
#include <fedling/transports/tcp.hpp>

#include "helpers/refusal.hpp"

namespace fedling::test {

inline TransportRegistry standard_transports() {
    TransportRegistry registry;
    register_tcp(registry);
    register_serial(registry);
    return registry;
}

/// Runs the loop until `done`. Returns false if `limit` passes first.
inline bool run_until(EventLoop& loop, const std::function<bool()>& done,
                      Milliseconds limit = 60'000) {
    const Instant end = EventLoop::now() + limit;
    Timer pause(loop, [&] { loop.stop(); });
    while (!done()) {
        if (EventLoop::now() >= end) return false;
        pause.set(EventLoop::now() + 2);
        loop.run();
    }
    return true;
}

inline void run_for(EventLoop& loop, Milliseconds time) {
    run_until(loop, [] { return false; }, time);
}

/// A network that sends `message` on every stream, and notes all that happens.
class TestNode {
public:
    struct Conversation {
        Stream* stream = nullptr;  ///< Null once closed.
        std::string name;
        std::string received;
        std::size_t sent = 0;
        LinkEnd end = LinkEnd::closed_here;
        std::string reason;
    };

    TestNode(EventLoop& loop, NetworkOptions options, std::string text = {},
             const TransportRegistry& registry = standard_transports())
        : message(std::move(text)),
          network(loop, registry, logged(std::move(options)),
                  [this](Stream& stream) { return std::make_unique<Handler>(*this, stream); }) {}

    [[nodiscard]] std::string url() const { return network.listening().at(0); }

    /// Whether its `count`th stream is its last, and has brought `bytes`.
    [[nodiscard]] bool has_received(std::size_t bytes, std::size_t count = 1) const {
        return streams.size() == count && streams.back().received.size() >= bytes;
    }

    std::string message;
    std::size_t appetite = SIZE_MAX;
    std::function<void()> on_input;
    std::list<Conversation> streams;
    std::vector<std::string> log;
    Network network;

private:
    class Handler final : public StreamHandler {
    public:
        Handler(TestNode& node, Stream& stream) : node_(node), notes_(node.streams.emplace_back()) {
            notes_.stream = &stream;
            notes_.name = stream.name();
        }

        std::size_t receive(Bytes input) override {
            if (node_.on_input) node_.on_input();
            const std::size_t used = std::min(input.size(), node_.appetite);
            notes_.received += text_of(input.first(used));
            node_.appetite -= used;
            return used;
        }

        std::size_t transmit(MutableBytes output) override {
            const std::size_t size = node_.message.copy(reinterpret_cast<char*>(output.data()),
                                                        output.size(), notes_.sent);
            notes_.sent += size;
            return size;
        }

        void closed(LinkEnd end, const std::string& reason) override {
            notes_.stream = nullptr;
            notes_.end = end;
            notes_.reason = reason;
        }

    private:
        TestNode& node_;
        Conversation& notes_;
    };

    NetworkOptions logged(NetworkOptions options) {
        options.log = [this](const std::string& line) { log.push_back(line); };
        return options;
    }
};

/// Runs until each node's newest stream has brought the other's message, and checks the bytes.
inline void expect_exchange(EventLoop& loop, const TestNode& first, const TestNode& second) {
    const auto has_all = [](const TestNode& node, const TestNode& other) {
        return !node.streams.empty() && node.streams.back().stream != nullptr &&
               node.streams.back().received.size() >= other.message.size();
    };
    ASSERT_TRUE(run_until(loop, [&] { return has_all(first, second) && has_all(second, first); }));
    EXPECT_TRUE(first.streams.back().received == second.message);
    EXPECT_TRUE(second.streams.back().received == first.message);
}

inline NetworkOptions leader_on(const std::string& url, std::optional<Key> key = {}) {
    return {.role = Role::leader, .listen = {url}, .key = std::move(key)};
}

inline NetworkOptions worker_to(const std::string& url, std::optional<Key> key = {}) {
    return {.role = Role::worker, .connect = {url}, .key = std::move(key)};
}

}  // namespace fedling::test
