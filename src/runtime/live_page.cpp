#include "runtime/live_page.hpp"

#include <future>
#include <utility>

namespace fedling {
namespace {

/// Pages ask twice a second, and once a second from a tab in the background.
constexpr Milliseconds between_looks = 1500;

}  // namespace

LivePage::LivePage(EventLoop& loop, std::uint16_t port, std::function<Page()> current)
    : loop_(loop), current_(std::move(current)), server_(loop.context(), port) {
    server_.get("/", [this](const WebRequest&) { return WebResponse{page().html(), media::html}; });
    server_.get("/page.json",
                [this](const WebRequest&) { return WebResponse{page().json(), media::json}; });
}

std::unique_ptr<LivePage> LivePage::serve(EventLoop& loop, std::optional<std::uint16_t> port,
                                          const Log& log, std::function<Page()> current) {
    if (!port) return nullptr;
    auto page = std::make_unique<LivePage>(loop, *port, std::move(current));
    if (log) log("the live page is at " + page->server_.url());
    return page;
}

Page LivePage::page() {
    seen_at_ = EventLoop::now();
    if (last_) return *last_;
    Page page = current_();
    page.make_live();
    return page;
}

void LivePage::end_with(const Page& last) {
    // A busy machine may keep a page from asking for a while.
    constexpr Milliseconds forgotten_after = 10'000;
    if (!seen_at_ || EventLoop::now() > *seen_at_ + forgotten_after) return;
    last_ = last;
    Timer timer(loop_, [this] { loop_.stop(); });
    timer.set(EventLoop::now() + between_looks);
    loop_.run();
}

LivePageThread::LivePageThread(const FederationOptions& options, std::function<Page()> current) {
    if (!options.web_port) return;
    page_ = LivePage::serve(loop_.emplace(), options.web_port, options.log, std::move(current));
}

void LivePageThread::serve_during(const std::function<void()>& work) {
    if (!loop_) return work();
    // Its destructor waits for the thread, and a fault in the page does not end the run.
    [[maybe_unused]] const auto serving = std::async(std::launch::async, [this] { loop_->run(); });
    try {
        work();
    } catch (...) {
        loop_->stop();
        throw;
    }
    loop_->stop();
}

}  // namespace fedling
