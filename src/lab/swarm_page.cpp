#include <fedling/lab/swarm_page.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include <fedling/report/web_server.hpp>

#include "lab/swarm_desks.hpp"

namespace fedling::embedded {
extern const std::string_view swarm_html, swarm_css, swarm_js, swarm_dom_js, swarm_microbit_js,
    swarm_network_js, swarm_words_js;
}  // namespace fedling::embedded

namespace fedling::swarm {
namespace {

constexpr Milliseconds tick_gap = 10;
/// A class does not make up for the time that the PC was asleep.
constexpr Milliseconds longest_tick = 500;

void check(const PageOptions& options) {
    const bool is_loss = options.loss >= 0 && options.loss <= 1;
    if (options.groups > group_count || !Settings{.lesson = options.lesson}.is_valid() ||
        !is_loss) {
        throw InputError({.cause = "the class's options are out of range",
                          .fix = "ask for up to 10 groups, a lesson from 1 to 3, and a loss from "
                                 "0 to 1"});
    }
    if (!options.monitor.empty() && !options.hub.empty()) {
        throw InputError({.cause = "a monitor hears a real radio, and a hub is a simulated one",
                          .fix = "ask for one of the two"});
    }
}

void serve_files(WebServer& server) {
    server.get("/", embedded::swarm_html, media::html);
    server.get("/swarm.css", embedded::swarm_css, media::css);
    server.get("/swarm.js", embedded::swarm_js, media::javascript);
    server.get("/dom.js", embedded::swarm_dom_js, media::javascript);
    server.get("/microbit.js", embedded::swarm_microbit_js, media::javascript);
    server.get("/network.js", embedded::swarm_network_js, media::javascript);
    server.get("/words.js", embedded::swarm_words_js, media::javascript);
}

}  // namespace

class ClassPage::State {
public:
    State(EventLoop& loop, const TransportRegistry& transports, const PageOptions& options)
        : server_(loop.context(), options.port),
          timer_(loop, [this] { tick(); }),
          log_(options.log) {
        if (options.monitor.empty()) {
            simulate(loop, transports, options);
        } else {
            lines_.emplace(loop, transports, options.monitor, Lines::Mode::connect,
                           [this](Line& line) { listen_to(line); });
        }
        serve_files(server_);
        server_.get("/state", [this](const WebRequest&) {
            return WebResponse{describe().add("trouble", trouble_).json(), media::json};
        });
        timer_.set(ticked_at_);
    }

    [[nodiscard]] std::string url() const { return server_.url(); }
    [[nodiscard]] std::string hub_url() const {
        return desks_ && lines_ ? lines_->bound_url() : "";
    }

private:
    void simulate(EventLoop& loop, const TransportRegistry& transports,
                  const PageOptions& options) {
        desks_.emplace(options.groups, options.lesson, options.loss, options.seed);
        server_.post("/act", [this](const WebRequest& request) {
            desks_->act(request.body);
            return WebResponse{};
        });
        if (options.hub.empty()) return;
        lines_.emplace(loop, transports, options.hub, Lines::Mode::listen,
                       [this](Line& line) { desks_->add_board(line); });
    }

    void listen_to(Line& line) {
        line.on_message = [this](const LineMessage& message) {
            if (message.kind == LineMessage::Kind::heard) monitor_.hear(message.packet, ticked_at_);
        };
    }

    void tick() {
        const Instant before = std::exchange(ticked_at_, EventLoop::now());
        timer_.set(ticked_at_ + tick_gap);
        if (desks_) desks_->run_for(std::min(ticked_at_ - before, longest_tick));
        if (!lines_) return;
        lines_->poll();
        if (lines_->trouble() == trouble_) return;
        trouble_ = lines_->trouble();
        if (log_ && !trouble_.empty()) log_(trouble_);
    }

    Record describe() {
        if (desks_) return desks_->describe();
        return {{"groups", monitor_.describe(ticked_at_)}, {"devices", std::vector<Record>()}};
    }

    std::optional<Desks> desks_;  // A simulated class, which has its own monitor.
    Monitor monitor_;             // Or a real one.
    std::optional<Lines> lines_;
    WebServer server_;
    Timer timer_;
    Instant ticked_at_ = EventLoop::now();
    std::function<void(const std::string&)> log_;
    std::string trouble_;
};

ClassPage::ClassPage(EventLoop& loop, const TransportRegistry& transports,
                     const PageOptions& options) {
    check(options);
    state_ = std::make_unique<State>(loop, transports, options);
}

ClassPage::~ClassPage() = default;

std::string ClassPage::url() const {
    return state_->url();
}

std::string ClassPage::hub_url() const {
    return state_->hub_url();
}

}  // namespace fedling::swarm
