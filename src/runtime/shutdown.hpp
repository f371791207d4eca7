#pragma once

#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/network.hpp>

namespace fedling {

/// Runs the loop until the last goodbyes have gone out, or for a few seconds if they cannot.
inline void flush_and_close(EventLoop& loop, Network& network) {
    constexpr Milliseconds patience = 5000;
    Timer timeout(loop, [&] { loop.stop(); });
    timeout.set(EventLoop::now() + patience);
    network.close([&] { loop.stop(); });
    loop.run();
}

}  // namespace fedling
