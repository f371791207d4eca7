#pragma once

#include <cstddef>
#include <memory>

#include <fedling/kernels/executor.hpp>

namespace fedling {

/// Threads that spin briefly between calls and then sleep: they start a layer's work within a
/// microsecond or so, and cost nothing while idle.
class ThreadPool final : public Executor {
public:
    /// The calling thread counts as one of `threads`. 0 stands for one on each core.
    explicit ThreadPool(std::size_t threads = 0);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    [[nodiscard]] std::size_t threads() const noexcept override;

    /// Tasks may be long and uneven. A call made while the pool is busy, from one of its tasks or
    /// from another thread, runs on its caller alone.
    void run(std::size_t count, Task task, const void* context) noexcept override;

    [[nodiscard]] float* scratch(std::size_t floats) noexcept override;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling
