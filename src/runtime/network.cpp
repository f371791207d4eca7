#include <fedling/runtime/network.hpp>

#include <algorithm>
#include <list>
#include <utility>

#include "runtime/link_wording.hpp"
#include "runtime/site.hpp"

namespace fedling {

class Network::State {
public:
    State(EventLoop& loop, const TransportRegistry& transports, NetworkOptions options,
          Accept accept)
        : commons{.peers = {.loop = loop,
                            .role = options.role,
                            .keyring = {std::move(options.key), options.role}},
                  .accept = std::move(accept),
                  .log = options.log ? std::move(options.log) : [](const std::string&) {},
                  .peer_finished = [this] { report_if_closed(); }},
          key_check_(loop, [this] { check_key_file(); }) {
        // Every URL is checked before any is opened.
        for (const std::string& url : options.listen) {
            sites.emplace_back(commons, transports, url, TransportHost::Mode::listen);
        }
        for (const std::string& url : options.connect) {
            sites.emplace_back(commons, transports, url, TransportHost::Mode::connect);
        }
        for (Site& site : sites) site.open();
        if (commons.peers.keyring.follows_file()) key_check_.set(EventLoop::now());
    }

    void close(std::function<void()> done) {
        when_closed_.push_back(std::move(done));
        for (Site& site : sites) site.shut_down();
        report_if_closed();
    }

    SiteCommons commons;
    std::list<Site> sites;

private:
    static constexpr Milliseconds key_check_interval = 500;

    void report_if_closed() {
        if (when_closed_.empty() ||
            std::any_of(sites.begin(), sites.end(), std::mem_fn(&Site::has_peers))) {
            return;
        }
        for (auto& done : std::exchange(when_closed_, {})) {
            if (done) commons.peers.loop.post(std::move(done));
        }
    }

    void check_key_file() {
        key_check_.set(EventLoop::now() + key_check_interval);
        try {
            if (!commons.peers.keyring.refresh()) return;
            for (Site& site : sites) site.expel_revoked();
        } catch (const InputError& error) {
            Diagnosis diagnosis = error.diagnosis();
            diagnosis.cause += "; keeping the key and the revoked names as they were";
            commons.log(line_of(diagnosis));
        }
    }

    Timer key_check_;
    std::vector<std::function<void()>> when_closed_;
};

Network::Network(EventLoop& loop, const TransportRegistry& transports, NetworkOptions options,
                 Accept accept)
    : state_(std::make_unique<State>(loop, transports, std::move(options), std::move(accept))) {}

Network::~Network() = default;

std::vector<std::string> Network::listening() const {
    std::vector<std::string> urls;
    for (const Site& site : state_->sites) {
        if (site.mode == TransportHost::Mode::listen) urls.push_back(site.bound_url());
    }
    return urls;
}

Traffic Network::traffic() const noexcept {
    return state_->commons.peers.traffic;
}

Milliseconds Network::longest_wait() const {
    Milliseconds longest = 0;
    for (const Site& site : state_->sites) longest = std::max(longest, site.longest_wait());
    return longest;
}

void Network::close(std::function<void()> done) {
    state_->close(std::move(done));
}

}  // namespace fedling
