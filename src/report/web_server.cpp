// The only file that compiles Beast, which takes long.
#include <fedling/report/web_server.hpp>

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <fedling/support/error.hpp>

namespace fedling {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Request = http::request<http::string_body>;

constexpr std::uint32_t largest_header_bytes = 32 << 10;  // Cookies are shared by all ports.
constexpr std::uint64_t largest_body_bytes = 64 << 10;
constexpr std::size_t most_connections = 64;
constexpr std::chrono::seconds exchange_limit{30};

/// A site that points its own name at 127.0.0.1 still sends that name. The port may be a tunnel's.
bool names_this_machine(std::string_view host) {
    const std::string_view name = host.substr(0, host.rfind(':'));
    return name == "127.0.0.1" || name == "localhost";
}

WebResponse refusal(http::status status, std::string reason) {
    return {std::move(reason) + '\n', media::text, static_cast<unsigned>(status)};
}

class Connection : public std::enable_shared_from_this<Connection> {
public:
    using Answer = std::function<WebResponse(const Request&)>;

    Connection(tcp::socket socket, Answer answer)
        : socket_(std::move(socket)), timer_(socket_.get_executor()), answer_(std::move(answer)) {}

    void read() {
        parser_.emplace();
        parser_->header_limit(largest_header_bytes);
        parser_->body_limit(largest_body_bytes);
        timer_.expires_after(exchange_limit);
        timer_.async_wait([weak = weak_from_this()](error_code error) {
            if (const auto self = weak.lock(); self && !error) self->close();
        });
        http::async_read(
            socket_, buffer_, *parser_,
            [self = shared_from_this()](error_code error, std::size_t) { self->on_read(error); });
    }

    void close() {
        error_code ignored;
        socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
    }

private:
    void on_read(error_code error) {
        if (!socket_.is_open() || error == http::error::end_of_stream) return;
        if (error == http::error::body_limit || error == http::error::header_limit) {
            write(refusal(http::status::payload_too_large, "The request is too large."), false);
        } else if (error) {
            write(refusal(http::status::bad_request, "The request is not HTTP."), false);
        } else {
            write(answer_(parser_->get()), parser_->keep_alive());
        }
    }

    void write(WebResponse answer, bool keep_alive) {
        response_ = {};
        response_.result(answer.status);
        response_.keep_alive(keep_alive);
        response_.set(http::field::content_type, std::string(answer.media_type));
        response_.set(http::field::cache_control, "no-store");
        response_.set("Content-Security-Policy",
                      "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'");
        response_.set("Cross-Origin-Resource-Policy", "same-origin");
        response_.set("X-Content-Type-Options", "nosniff");
        response_.body() = std::move(answer.body);
        response_.prepare_payload();
        http::async_write(socket_, response_,
                          [self = shared_from_this(), keep_alive](error_code error, std::size_t) {
                              self->response_ = {};
                              if (!error && keep_alive) self->read();
                          });
    }

    tcp::socket socket_;
    asio::steady_timer timer_;
    Answer answer_;
    boost::beast::flat_buffer buffer_{largest_header_bytes + largest_body_bytes};
    std::optional<http::request_parser<http::string_body>> parser_;
    http::response<http::string_body> response_;
};

}  // namespace

class WebServer::State : public std::enable_shared_from_this<State> {
public:
    State(asio::io_context& context, std::uint16_t port) try
        : acceptor_(context, {asio::ip::address_v4::loopback(), port}), pause_(context) {
    } catch (const boost::system::system_error& error) {
        throw InputError({.file = "http://127.0.0.1:" + std::to_string(port),
                          .cause = "cannot be served: " + error.code().message(),
                          .fix = "choose another port, or 0 for any that is free"});
    }

    [[nodiscard]] std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

    void route(http::verb method, std::string path, Handler handler) {
        routes_[std::move(path)][method] = std::move(handler);
    }

    void accept() {
        acceptor_.async_accept([weak = weak_from_this()](error_code error, tcp::socket socket) {
            const auto self = weak.lock();
            if (!self) return;
            error ? self->accept_later() : self->serve(std::move(socket));
        });
    }

    void close_connections() {
        while (!connections_.empty()) close_oldest();
    }

private:
    /// A process that is out of descriptors would otherwise spin.
    void accept_later() {
        pause_.expires_after(std::chrono::milliseconds(200));
        pause_.async_wait([weak = weak_from_this()](error_code) {
            if (const auto self = weak.lock()) self->accept();
        });
    }

    void serve(tcp::socket socket) {
        std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
        if (connections_.size() == most_connections) close_oldest();
        const auto connection = std::make_shared<Connection>(
            std::move(socket), [this](const Request& request) { return answer(request); });
        connections_.push_back(connection);
        connection->read();
        accept();
    }

    void close_oldest() {
        if (const auto connection = connections_.front().lock()) connection->close();
        connections_.pop_front();
    }

    [[nodiscard]] WebResponse answer(const Request& request) const {
        const std::string host(request[http::field::host]);
        if (!names_this_machine(host)) {
            return refusal(http::status::forbidden, "Open this page as 127.0.0.1 or localhost.");
        }
        if (request.method() != http::verb::get &&
            std::string(request[http::field::origin]) != "http://" + host) {
            return refusal(http::status::forbidden, "Only this server's own page may do that.");
        }
        const std::string target(request.target());
        const std::size_t mark = target.find('?');
        const auto methods = routes_.find(target.substr(0, mark));
        if (methods == routes_.end()) return refusal(http::status::not_found, "Nothing is here.");
        const auto handler = methods->second.find(request.method());
        if (handler == methods->second.end()) {
            return refusal(http::status::method_not_allowed, "That method is not for this path.");
        }
        const std::string query = mark == std::string::npos ? "" : target.substr(mark + 1);
        try {
            return handler->second({query, request.body()});
        } catch (const InputError& error) {
            return refusal(http::status::bad_request, error.what());
        }
    }

    tcp::acceptor acceptor_;
    asio::steady_timer pause_;
    std::map<std::string, std::map<http::verb, Handler>> routes_;
    std::deque<std::weak_ptr<Connection>> connections_;
};

WebServer::WebServer(asio::io_context& context, std::uint16_t port)
    : state_(std::make_shared<State>(context, port)) {
    state_->accept();
}

WebServer::~WebServer() {
    state_->close_connections();
}

std::string WebServer::url() const {
    return "http://127.0.0.1:" + std::to_string(state_->port()) + '/';
}

void WebServer::get(std::string path, Handler handler) {
    state_->route(http::verb::get, std::move(path), std::move(handler));
}

void WebServer::get(std::string path, std::string_view contents, std::string_view media_type) {
    get(std::move(path), [contents, media_type](const WebRequest&) {
        return WebResponse{std::string(contents), media_type};
    });
}

void WebServer::post(std::string path, Handler handler) {
    state_->route(http::verb::post, std::move(path), std::move(handler));
}

}  // namespace fedling
