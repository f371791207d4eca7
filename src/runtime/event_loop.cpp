#include <fedling/runtime/event_loop.hpp>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace fedling {

namespace asio = boost::asio;
using boost::system::error_code;

struct EventLoop::State {
    asio::io_context context{1};
    std::optional<asio::signal_set> signals;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
    const auto keep_running = asio::make_work_guard(state_->context);
    state_->context.run();
    state_->context.restart();
}

void EventLoop::stop() {
    state_->context.stop();
}

void EventLoop::post(std::function<void()> callback) {
    asio::post(state_->context, std::move(callback));
}

void EventLoop::on_interrupt(std::function<void()> callback) {
    state_->signals.emplace(state_->context, SIGINT, SIGTERM);
    state_->signals->async_wait([this, callback = std::move(callback)](error_code error, int) {
        if (error) return;
        state_->signals.reset();
        callback();
    });
}

Instant EventLoop::now() noexcept {
    const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

asio::io_context& EventLoop::context() noexcept {
    return state_->context;
}

/// Asio's timer is moved only to an earlier time. If it then fires too soon, it is set again.
struct Timer::State : std::enable_shared_from_this<State> {
    State(EventLoop& loop, std::function<void()> function)
        : timer(loop.context()), callback(std::move(function)) {}

    void arm() {
        if (due >= armed_for) return;
        // Asio counts nanoseconds, which a far-off time would overflow.
        constexpr Milliseconds one_day = 86'400'000;
        armed_for = std::clamp<Instant>(due, 0, EventLoop::now() + one_day);
        timer.expires_at(asio::steady_timer::time_point(std::chrono::milliseconds(armed_for)));
        timer.async_wait([weak = weak_from_this()](error_code error) {
            if (const auto self = weak.lock(); self && !error) self->fire();
        });
    }

    void fire() {
        armed_for = never;
        if (EventLoop::now() < due) {
            arm();
            return;
        }
        due = never;
        callback();
    }

    asio::steady_timer timer;
    std::function<void()> callback;
    Instant due = never;
    Instant armed_for = never;
};

Timer::Timer(EventLoop& loop, std::function<void()> callback)
    : state_(std::make_shared<State>(loop, std::move(callback))) {}

Timer::~Timer() = default;

void Timer::set(Instant when) {
    state_->due = when;
    state_->arm();
}

struct Descriptor::State : std::enable_shared_from_this<State> {
    State(EventLoop& loop, int number) : descriptor(loop.context(), number) {}

    void wait(asio::posix::descriptor_base::wait_type type, std::function<void()> callback) {
        descriptor.async_wait(
            type, [weak = weak_from_this(), callback = std::move(callback)](error_code) {
                if (!weak.expired()) callback();
            });
    }

    asio::posix::stream_descriptor descriptor;
};

Descriptor::Descriptor(EventLoop& loop, int descriptor)
    : state_(std::make_shared<State>(loop, descriptor)) {
    state_->descriptor.non_blocking(true);
}

Descriptor::~Descriptor() = default;

int Descriptor::get() const noexcept {
    return state_->descriptor.native_handle();
}

void Descriptor::when_readable(std::function<void()> callback) {
    state_->wait(asio::posix::descriptor_base::wait_read, std::move(callback));
}

void Descriptor::when_writable(std::function<void()> callback) {
    state_->wait(asio::posix::descriptor_base::wait_write, std::move(callback));
}

}  // namespace fedling
