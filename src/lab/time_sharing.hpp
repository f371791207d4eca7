#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

#include <fedling/kernels/executor.hpp>

namespace fedling {

/// Does tasks that can pause, so that all threads are busy to the end, even with three tasks on
/// two. `advance(task)` does a little of one, lowers its `work_left`, and returns whether it has
/// ended. Fewer than twice as many tasks as threads are under way at once.
template <typename Task>
void share_time(Executor& threads, std::deque<Task> queue, const auto& advance) {
    // Among many tasks, starting with the longest gains little, and their order may save memory.
    if (threads.threads() > 1 && queue.size() <= 16 * threads.threads()) {
        std::ranges::sort(queue, std::greater(), &Task::work_left);
    }
    std::mutex mutex;
    std::size_t unfinished = queue.size();
    // A lone task leaves the other threads free to help it.
    threads.for_each(std::min(threads.threads(), unfinished), [&](std::size_t /*thread*/) {
        std::unique_lock lock(mutex);
        while (!queue.empty()) {
            const auto next = unfinished < 2 * threads.threads()
                                  ? std::ranges::max_element(queue, {}, &Task::work_left)
                                  : queue.begin();
            Task task = std::move(*next);
            queue.erase(next);
            lock.unlock();
            const bool has_ended = advance(task);
            lock.lock();
            if (has_ended) {
                --unfinished;
            } else {
                queue.push_front(std::move(task));
            }
        }
    });
}

}  // namespace fedling
