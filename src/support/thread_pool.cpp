#include <fedling/support/thread_pool.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include <fedling/support/arena.hpp>

namespace fedling {

/// A call's tasks are tickets: the numbers from `first` up to `end`. Tickets only ever rise, so a
/// thread that wakes late cannot claim one of a call that is over, and no call waits for a thread
/// that has not claimed one. That keeps the pool fast on a machine with no core to spare.
struct ThreadPool::State {
    std::atomic<std::uint64_t> next = 0;
    std::atomic<std::uint64_t> end = 0;
    std::atomic<std::uint64_t> done = 0;
    std::atomic<bool> busy = false;
    std::atomic<bool> stopping = false;

    // Written before `end` rises, and read only by the holder of a ticket.
    Task task = nullptr;
    const void* context = nullptr;
    std::uint64_t first = 0;

    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<std::size_t> sleepers = 0;
    std::vector<std::jthread> threads;

    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        stopping = true;
        wake();
    }

    void wake() {
        if (sleepers == 0) return;
        // Taking the mutex lets a thread that has checked its condition reach its wait.
        const std::lock_guard lock(mutex);
        changed.notify_all();
    }

    void wait_until(const auto& ready) {
        using Clock = std::chrono::steady_clock;
        // Longer than the gaps within a training step, and about the cost of a few sleeps.
        const auto give_up = Clock::now() + std::chrono::microseconds(200);
        do {
            for (int spin = 0; spin < 256; ++spin) {
                if (ready()) return;
            }
            std::this_thread::yield();
        } while (Clock::now() < give_up);

        std::unique_lock lock(mutex);
        ++sleepers;
        changed.wait(lock, ready);
        --sleepers;
    }

    void take_tickets() {
        for (std::uint64_t ticket = next; ticket < end;) {
            if (!next.compare_exchange_weak(ticket, ticket + 1)) continue;
            task(context, static_cast<std::size_t>(ticket - first));
            if (++done == end) wake();
            ticket = next;
        }
    }

    void serve() {
        while (!stopping) {
            take_tickets();
            wait_until([this] { return next < end || stopping; });
        }
    }
};

ThreadPool::ThreadPool(std::size_t threads) : state_(std::make_unique<State>()) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
    for (std::size_t index = 1; index < threads; ++index) {
        state_->threads.emplace_back([state = state_.get()] { state->serve(); });
    }
}

ThreadPool::~ThreadPool() = default;

std::size_t ThreadPool::threads() const noexcept {
    return state_->threads.size() + 1;
}

void ThreadPool::run(std::size_t count, Task task, const void* context) noexcept {
    State& state = *state_;
    if (count < 2 || state.threads.empty() || state.busy.exchange(true)) {
        for (std::size_t index = 0; index < count; ++index) task(context, index);
        return;
    }
    state.task = task;
    state.context = context;
    state.first = state.end;
    state.end += count;
    state.wake();
    state.take_tickets();
    state.wait_until([&state] { return state.done == state.end; });
    state.busy = false;
}

float* ThreadPool::scratch(std::size_t floats) noexcept {
    thread_local Arena memory;
    if (memory.bytes().size() < floats * sizeof(float)) memory = Arena(floats * sizeof(float));
    return reinterpret_cast<float*>(memory.bytes().data());
}

}  // namespace fedling
