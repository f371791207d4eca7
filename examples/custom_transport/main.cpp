// Adds a transport for Unix sockets, unix:///PATH, and sends a greeting over it.
//
//     example_custom_transport unix:///tmp/fedling.sock

#include <filesystem>
#include <iostream>
#include <memory>
#include <string>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include <fedling/runtime/network.hpp>
#include <fedling/runtime/transport.hpp>

namespace {

using Unix = boost::asio::local::stream_protocol;

class UnixTransport final : public fedling::Transport {
public:
    explicit UnixTransport(fedling::TransportHost& host)
        : host_(host), acceptor_(host.loop.context()) {
        if (host.url.path.empty()) host.url.refuse("names no socket", "write unix:///PATH");
    }

    ~UnixTransport() override {
        std::error_code ignored;
        if (acceptor_.is_open()) std::filesystem::remove(host_.url.path, ignored);
    }

    [[nodiscard]] bool yields_many() const override {
        return host_.mode == fedling::TransportHost::Mode::listen;
    }

    void open() override {
        const Unix::endpoint endpoint(host_.url.path);
        if (yields_many()) {
            acceptor_ = Unix::acceptor(host_.loop.context(), endpoint);
            accept();
            return;
        }
        Unix::socket socket(host_.loop.context());
        try {
            socket.connect(endpoint);
            hand_over(socket);
        } catch (const boost::system::system_error& error) {
            host_.retry({.cause = error.code().message()});
        }
    }

private:
    void accept() {
        acceptor_.async_accept([this, alive = std::weak_ptr(alive_)](
                                   boost::system::error_code error, Unix::socket socket) {
            if (alive.expired()) return;
            if (error) throw fedling::RunError({.file = host_.url.text, .cause = error.message()});
            hand_over(socket);
            accept();
        });
    }

    void hand_over(Unix::socket& socket) {
        // The socket file's permissions keep strangers out, so a key is optional.
        host_.connected(fedling::make_connection(host_.loop, socket.release(),
                                                 {.address = host_.url.text,
                                                  .medium = fedling::Medium::reliable_bytes(),
                                                  .needs_key = false}));
    }

    fedling::TransportHost& host_;
    Unix::acceptor acceptor_;
    // Asio may call a handler after this object is gone.
    std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

/// Sends its text, prints what it receives, and stops the loop if the peer closes.
class Greeter final : public fedling::StreamHandler {
public:
    Greeter(fedling::EventLoop& loop, std::string text) : loop_(loop), text_(std::move(text)) {}

    std::size_t receive(fedling::Bytes input) override {
        std::cout << fedling::text_of(input);
        return input.size();
    }

    std::size_t transmit(fedling::MutableBytes output) override {
        const std::size_t size = text_.copy(reinterpret_cast<char*>(output.data()), output.size());
        text_.erase(0, size);
        return size;
    }

    void closed(fedling::LinkEnd end, const std::string& /*reason*/) override {
        if (end != fedling::LinkEnd::closed_here) loop_.stop();
    }

private:
    fedling::EventLoop& loop_;
    std::string text_;
};

}  // namespace

int main(int argc, char** argv) try {
    const std::string url = argc > 1 ? argv[1] : "unix:///tmp/fedling.sock";
    fedling::TransportRegistry transports;
    transports.add("unix", [](auto& host) { return std::make_unique<UnixTransport>(host); });

    fedling::EventLoop loop;
    const fedling::Network leader(loop, transports,
                                  {.role = fedling::Role::leader, .listen = {url}},
                                  [&](auto&) { return std::make_unique<Greeter>(loop, ""); });
    const fedling::Network worker(loop, transports,
                                  {.role = fedling::Role::worker, .connect = {url}},
                                  [&](fedling::Stream& stream) {
                                      stream.close();  // Once the greeting has gone out.
                                      return std::make_unique<Greeter>(loop, "hello, leader\n");
                                  });
    loop.run();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
