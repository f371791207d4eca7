#include <fedling/transports/tcp.hpp>

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <list>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>

#include "descriptor_limit.hpp"

namespace fedling::tcp {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

/// An IPv4 peer of a dual-stack socket is shown, and judged, as IPv4.
asio::ip::address plain(const asio::ip::address& address) {
    if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
}

bool is_loopback(const Tcp::endpoint& endpoint) {
    return plain(endpoint.address()).is_loopback();
}

std::string url_of(const std::string& host, std::uint16_t port) {
    std::string shown = host;
    if (const std::size_t zone = shown.find('%'); zone != std::string::npos) {
        shown.insert(zone + 1, "25");
    }
    if (shown.find(':') != std::string::npos) shown = '[' + shown + ']';
    return "tcp://" + shown + ':' + std::to_string(port);
}

/// One host commands a whole /64 of IPv6 addresses.
std::string origin_of(const asio::ip::address& address) {
    if (address.is_v4()) return address.to_string();
    auto bytes = address.to_v6().to_bytes();
    std::fill(bytes.begin() + 8, bytes.end(), 0);
    return asio::ip::address_v6(bytes).to_string();
}

void check_url(const TransportHost& host) {
    const Url& url = host.url;
    url.allow_options({});
    if (url.host.empty()) {
        url.refuse("names no host",
                   "write tcp://127.0.0.1:PORT for this machine alone; to listen "
                   "on every interface, write tcp://0.0.0.0:PORT");
    }
    if (!url.port) url.refuse("names no port", "write tcp://HOST:PORT, or tcp://[IPV6]:PORT");
    if (url.path.size() > 1) url.refuse("has a path", "write just tcp://HOST:PORT");
    if (url.port == 0 && host.mode == TransportHost::Mode::connect) {
        url.refuse("port 0 cannot be dialled", "use the port that the other end listens on");
    }
}

/// Without a key, drops the endpoints that are not loopback, and throws if that is all of them.
std::vector<Tcp::endpoint> permitted(const TransportHost& host,
                                     std::vector<Tcp::endpoint> endpoints) {
    if (!host.has_key) std::erase_if(endpoints, std::not_fn(is_loopback));
    if (endpoints.empty()) host.require_key("this address is not loopback");
    return endpoints;
}

std::vector<Tcp::endpoint> endpoints_of(const Tcp::resolver::results_type& results) {
    std::vector<Tcp::endpoint> endpoints;
    for (const auto& result : results) {
        if (std::find(endpoints.begin(), endpoints.end(), result.endpoint()) == endpoints.end()) {
            endpoints.push_back(result.endpoint());
        }
    }
    return endpoints;
}

void hand_over(TransportHost& host, Tcp::socket& socket, const Tcp::endpoint& peer,
               std::string address) {
    // Sessions gather their own writes. If this fails, so will the first read.
    error_code ignored;
    std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
    // Or the kernel would hold megabytes of the model for each worker, far from any cache. Bytes on
    // their way are not limited.
    constexpr int most_unsent_bytes = 128 << 10;
    ::setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent_bytes,
                 sizeof most_unsent_bytes);
    host.connected(make_connection(host.loop, socket.release(),
                                   {.address = std::move(address),
                                    .origin = origin_of(plain(peer.address())),
                                    .medium = Medium::reliable_bytes(),
                                    .needs_key = !is_loopback(peer)}));
}

/// Asio may call a handler after its object is gone, so each is wrapped by one of these.
class Lifetime {
public:
    template <typename Handler>
    [[nodiscard]] auto guard(const Handler& handler) const {
        return [alive = std::weak_ptr(token_), handler](const auto&... arguments) {
            if (!alive.expired()) handler(arguments...);
        };
    }

private:
    std::shared_ptr<int> token_ = std::make_shared<int>();
};

class Listener final : public Transport {
public:
    explicit Listener(TransportHost& host)
        : host_(host), port_(*host.url.port), rest_(host.loop, [this] { wake_resting(); }) {
        error_code error;
        const auto results =
            Tcp::resolver(host.loop.context())
                .resolve(host.url.host, "0", Tcp::resolver::numeric_service, error);
        if (error) host.url.refuse("the host is unknown: " + error.message(), "check its name");
        endpoints_ = permitted(host, endpoints_of(results));
    }

    /// A name such as localhost is served on each of its addresses that this machine has.
    void open() override {
        error_code error;
        for (const Tcp::endpoint& endpoint : endpoints_) {
            error = listen_on({endpoint.address(), port_});
            if (error && !is_absent(error)) refuse(error);
        }
        if (acceptors_.empty()) refuse(error);
        for (Tcp::acceptor& acceptor : acceptors_) wait(acceptor);
    }

    [[nodiscard]] bool yields_many() const override { return true; }
    [[nodiscard]] std::string bound_url() const override { return url_of(host_.url.host, port_); }

private:
    static constexpr int accepts_per_turn = 64;
    static constexpr Milliseconds rest_after_error = 100;

    static bool is_absent(const error_code& error) {
        return error == boost::system::errc::address_not_available ||
               error == asio::error::address_family_not_supported;
    }

    error_code listen_on(const Tcp::endpoint& endpoint) try {
        Tcp::acceptor acceptor(host_.loop.context(), endpoint.protocol());
        // A restarted leader must get its port back at once.
        acceptor.set_option(Tcp::acceptor::reuse_address(true));
        if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
        acceptor.bind(endpoint);
        acceptor.listen();
        acceptor.non_blocking(true);
        port_ = acceptor.local_endpoint().port();
        acceptors_.push_back(std::move(acceptor));
        return {};
    } catch (const boost::system::system_error& error) {
        return error.code();
    }

    [[noreturn]] void refuse(const error_code& error) const {
        const Url& url = host_.url;
        if (error == asio::error::address_in_use) {
            throw RunError({.file = url.text,
                            .cause = "another program is listening on this port",
                            .fix = "stop it, or choose another port"});
        }
        if (error == asio::error::access_denied) {
            url.refuse("this user may not listen on that port", "choose a port from 1024 up");
        }
        if (is_absent(error)) {
            url.refuse("this machine has no such address",
                       "use one of its own, or 0.0.0.0 for all of them");
        }
        throw RunError({.file = url.text, .cause = "cannot listen: " + error.message()});
    }

    void wait(Tcp::acceptor& acceptor) {
        acceptor.async_wait(Tcp::acceptor::wait_read,
                            lifetime_.guard([this, &acceptor](error_code) { accept(acceptor); }));
    }

    void accept(Tcp::acceptor& acceptor) {
        for (int count = 0; count < accepts_per_turn; ++count) {
            Tcp::socket socket(host_.loop.context());
            Tcp::endpoint peer;
            error_code error;
            std::ignore = acceptor.accept(socket, peer, error);
            if (error == asio::error::would_block) break;
            if (error) {
                rest(acceptor, error);
                return;
            }
            if (!leaves_descriptors_spare(socket.native_handle())) {
                host_.warn(out_of_descriptors());
            } else if (host_.has_key || is_loopback(peer)) {
                hand_over(host_, socket, peer,
                          url_of(plain(peer.address()).to_string(), peer.port()));
            }
        }
        wait(acceptor);
    }

    /// The connection is still queued, so trying again at once would spin.
    void rest(Tcp::acceptor& acceptor, const error_code& error) {
        host_.warn(error == asio::error::no_descriptors
                       ? out_of_descriptors()
                       : Diagnosis{.cause = "cannot accept a connection: " + error.message()});
        resting_.push_back(&acceptor);
        rest_.set(EventLoop::now() + rest_after_error);
    }

    void wake_resting() {
        for (Tcp::acceptor* acceptor : std::exchange(resting_, {})) wait(*acceptor);
    }

    TransportHost& host_;
    std::uint16_t port_;
    std::vector<Tcp::endpoint> endpoints_;
    std::list<Tcp::acceptor> acceptors_;
    std::vector<Tcp::acceptor*> resting_;
    Timer rest_;
    Lifetime lifetime_;
};

class Dialler final : public Transport {
public:
    explicit Dialler(TransportHost& host)
        : host_(host),
          resolver_(host.loop.context()),
          socket_(host.loop.context()),
          timeout_(host.loop, [this] { socket_.cancel(); }) {
        error_code is_a_name;
        const auto address = asio::ip::make_address(host.url.host, is_a_name);
        if (!is_a_name) numeric_ = permitted(host, {{address, *host.url.port}});
    }

    /// A name is looked up on every attempt: the leader may come back at another address.
    void open() override {
        if (!numeric_.empty()) {
            untried_ = numeric_;
            dial_next();
            return;
        }
        resolver_.async_resolve(
            host_.url.host, std::to_string(*host_.url.port), Tcp::resolver::numeric_service,
            lifetime_.guard([this](error_code error, const Tcp::resolver::results_type& results) {
                if (error) {
                    host_.retry({.cause = "the host is unknown (" + error.message() + ")"});
                    return;
                }
                untried_ = permitted(host_, endpoints_of(results));
                dial_next();
            }));
    }

    [[nodiscard]] bool yields_many() const override { return false; }

private:
    static constexpr Milliseconds connect_limit = 10'000;

    void dial_next() {
        const Tcp::endpoint peer = untried_.front();
        untried_.erase(untried_.begin());
        error_code error;
        std::ignore = socket_.open(peer.protocol(), error);
        if (!error && !leaves_descriptors_spare(socket_.native_handle())) {
            error = asio::error::no_descriptors;
        }
        if (error) {
            dialled(peer, error);
            return;
        }
        socket_.async_connect(
            peer, lifetime_.guard([this, peer](error_code result) { dialled(peer, result); }));
        timeout_.set(EventLoop::now() + connect_limit);
    }

    void dialled(const Tcp::endpoint& peer, error_code error) {
        timeout_.set(never);
        if (error == asio::error::operation_aborted) error = asio::error::timed_out;
        // Dialling a free local port can, by chance, connect the socket to itself.
        if (!error && socket_.local_endpoint(error) == peer)
            error = asio::error::connection_refused;
        if (!error) {
            hand_over(host_, socket_, peer, host_.url.text);
            return;
        }
        socket_ = Tcp::socket(host_.loop.context());
        if (!untried_.empty()) {
            dial_next();
        } else if (error == asio::error::no_descriptors) {
            host_.retry(out_of_descriptors());
        } else if (error == asio::error::connection_refused) {
            host_.retry({.cause = "nothing is listening there yet"});
        } else {
            host_.retry({.cause = "cannot be reached (" + error.message() + ")"});
        }
    }

    TransportHost& host_;
    Tcp::resolver resolver_;
    Tcp::socket socket_;
    Timer timeout_;
    std::vector<Tcp::endpoint> numeric_;
    std::vector<Tcp::endpoint> untried_;
    Lifetime lifetime_;
};

}  // namespace
}  // namespace fedling::tcp

void fedling::register_tcp(TransportRegistry& registry) {
    registry.add("tcp", [](TransportHost& host) -> std::unique_ptr<Transport> {
        tcp::check_url(host);
        if (host.mode == TransportHost::Mode::listen) return std::make_unique<tcp::Listener>(host);
        return std::make_unique<tcp::Dialler>(host);
    });
}
