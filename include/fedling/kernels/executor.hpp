#pragma once

#include <cstddef>

namespace fedling {

/// The caller's threads. The core starts none, and its results do not depend on their number.
class Executor {
public:
    using Task = void (*)(const void* context, std::size_t index) noexcept;

    [[nodiscard]] virtual std::size_t threads() const noexcept = 0;

    /// Runs `task` for each index below `count`, in any order, and returns when all have ended.
    virtual void run(std::size_t count, Task task, const void* context) noexcept = 0;

    /// Memory of the calling thread's own, aligned to 64 bytes. It lasts until that thread's task
    /// ends or asks again.
    [[nodiscard]] virtual float* scratch(std::size_t floats) noexcept = 0;

    template <typename Body>
    void for_each(std::size_t count, const Body& body) noexcept {
        const Task task = [](const void* context, std::size_t index) noexcept {
            (*static_cast<const Body*>(context))(index);
        };
        run(count, task, &body);
    }

protected:
    ~Executor() = default;
};

}  // namespace fedling
