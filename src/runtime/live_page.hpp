#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <fedling/report/page.hpp>
#include <fedling/report/web_server.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/federation.hpp>

namespace fedling {

/// Serves a page that follows a run. It costs nothing while nobody looks.
class LivePage {
public:
    /// `current` is called on the loop. Throws InputError if the port is taken.
    LivePage(EventLoop& loop, std::uint16_t port, std::function<Page()> current);

    /// The same if there is a port, and it logs the page's address. Otherwise null.
    [[nodiscard]] static std::unique_ptr<LivePage> serve(EventLoop& loop,
                                                         std::optional<std::uint16_t> port,
                                                         const Log& log,
                                                         std::function<Page()> current);

    /// If somebody is looking, runs the loop, which must be idle, for long enough to show them
    /// `last`.
    void end_with(const Page& last);

private:
    [[nodiscard]] Page page();

    EventLoop& loop_;
    std::function<Page()> current_;
    std::optional<Page> last_;
    std::optional<Instant> seen_at_;
    WebServer server_;
};

/// The live page of a run that has no event loop, if its options ask for one.
class LivePageThread {
public:
    /// `current` is called on another thread.
    LivePageThread(const FederationOptions& options, std::function<Page()> current);

    /// Calls `work`, and serves the page until that returns or throws.
    void serve_during(const std::function<void()>& work);
    [[nodiscard]] LivePage* page() noexcept { return page_.get(); }

private:
    std::optional<EventLoop> loop_;
    std::unique_ptr<LivePage> page_;
};

}  // namespace fedling
