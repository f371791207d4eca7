#pragma once

#include <functional>
#include <memory>

#include <fedling/spec/time.hpp>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}  // namespace boost::asio

namespace fedling {

/// Runs callbacks, one at a time, on the thread that calls `run`. Only `post` and `stop` may be
/// called from other threads. It must outlive every timer, network and transport that uses it.
class EventLoop {
public:
    EventLoop();
    ~EventLoop();

    /// Runs until `stop`. An exception from a callback comes out of here. It may be called again.
    void run();
    /// Makes the current call of `run`, or else the next, return.
    void stop();
    void post(std::function<void()> callback);

    /// Calls `callback` on the first SIGINT or SIGTERM; a second one ends the process as usual.
    /// Signals are left alone unless this is called.
    void on_interrupt(std::function<void()> callback);

    /// The time on the steady clock that timers use.
    [[nodiscard]] static Instant now() noexcept;

    /// For transports that are written with Asio.
    [[nodiscard]] boost::asio::io_context& context() noexcept;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Calls a function at a set time. It never does once destroyed, and the function may destroy it.
class Timer {
public:
    Timer(EventLoop& loop, std::function<void()> callback);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

    /// Replaces any earlier setting; `never` cancels it. Moving the time later costs next to
    /// nothing, so it can be set after every event.
    void set(Instant when);

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// Waits for a file descriptor, which it owns. Like a timer, it never calls once destroyed.
class Descriptor {
public:
    /// Makes `descriptor` non-blocking.
    Descriptor(EventLoop& loop, int descriptor);
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const noexcept;

    /// Each calls `callback` once, also if the descriptor fails or hangs up.
    void when_readable(std::function<void()> callback);
    void when_writable(std::function<void()> callback);

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace fedling
