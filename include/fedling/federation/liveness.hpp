#pragma once

#include <algorithm>
#include <optional>

#include <fedling/spec/time.hpp>

namespace fedling {

/// Turns the caller's clock into regular steps, so that timers are plain counters.
class Ticker {
public:
    struct Step {
        Milliseconds elapsed = 0;
        /// The part of it that counts against peers. An end that was suspended or busy has yet to
        /// read what they sent meanwhile.
        Milliseconds attended = 0;
    };

    /// A step, if `period` has passed since the last one.
    [[nodiscard]] std::optional<Step> step(Instant now, Milliseconds period) noexcept {
        if (!last_) last_ = now;
        const Milliseconds elapsed = now - *last_;
        if (elapsed < period) return std::nullopt;
        last_ = now;
        return Step{.elapsed = elapsed, .attended = std::min(elapsed, 4 * period)};
    }

    [[nodiscard]] Instant deadline(Milliseconds period) const noexcept {
        return last_ ? *last_ + period : 0;
    }

private:
    std::optional<Instant> last_;
};

/// How long a connection has been quiet, each way. The limits follow from the job's
/// `worker_timeout`, and leave a worker time to notice a dead connection and to make a new one.
struct Liveness {
    Milliseconds since_heard = 0;
    Milliseconds since_spoke = 0;

    static constexpr Milliseconds tick(Milliseconds timeout) noexcept {
        return std::max<Milliseconds>(timeout / 24, 1);
    }
    static constexpr Milliseconds silence_limit(Milliseconds timeout) noexcept {
        return timeout / 2;
    }

    void pass(Ticker::Step step) noexcept {
        since_heard += step.attended;
        since_spoke += step.elapsed;
    }
    [[nodiscard]] bool heartbeat_due(Milliseconds timeout) const noexcept {
        return since_spoke >= timeout / 8;
    }
    [[nodiscard]] bool silent(Milliseconds timeout) const noexcept {
        return since_heard > silence_limit(timeout);
    }
};

}  // namespace fedling
