#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <thread>

#include <fedling/runtime/event_loop.hpp>

namespace fedling {

/// Does one long piece of work at a time off the loop's thread, so that heartbeats keep flowing.
class Background {
public:
    using Work = std::function<void(const std::stop_token&)>;
    /// It is given what the work threw, if anything.
    using Done = std::function<void(const std::exception_ptr&)>;

    explicit Background(EventLoop& loop) : loop_(loop) {}

    /// Cancels any earlier work. `done` is called on the loop, unless this work is cancelled too.
    void start(Work work, Done done);
    /// Asks the work to stop, and waits until it has.
    void cancel() noexcept;

    [[nodiscard]] bool busy() const noexcept { return done_ != nullptr; }

private:
    EventLoop& loop_;
    std::shared_ptr<Done> done_;
    std::jthread thread_;
};

}  // namespace fedling
