#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}  // namespace boost::asio

namespace fedling {

namespace media {
inline constexpr std::string_view text = "text/plain; charset=utf-8";
inline constexpr std::string_view html = "text/html; charset=utf-8";
inline constexpr std::string_view css = "text/css; charset=utf-8";
inline constexpr std::string_view javascript = "text/javascript; charset=utf-8";
inline constexpr std::string_view json = "application/json";
}  // namespace media

struct WebRequest {
    std::string_view query;  ///< What follows the "?", as it was sent.
    std::string_view body;   ///< At most 64 KiB.
};

struct WebResponse {
    std::string body;
    std::string_view media_type = media::text;
    unsigned status = 200;
};

/// An HTTP server for a page on this machine. It listens on 127.0.0.1 alone, and other web sites
/// can neither read it, frame it nor post to it. Its pages may load nothing from elsewhere.
///
///     WebServer server(loop.context(), 8080);
///     server.get("/count", [&](const WebRequest&) { return WebResponse{std::to_string(count)}; });
///     loop.run();
class WebServer {
public:
    /// Called on the thread that runs the context. An InputError from it is answered with status
    /// 400 and its message; any other exception comes out of the context's `run`.
    using Handler = std::function<WebResponse(const WebRequest&)>;

    /// Port 0 takes any that is free. Throws InputError if the port is taken.
    WebServer(boost::asio::io_context& context, std::uint16_t port);
    WebServer(const WebServer&) = delete;
    WebServer& operator=(const WebServer&) = delete;
    /// On the context's thread, or once that has stopped. No handler is called afterwards.
    ~WebServer();

    /// Such as "http://127.0.0.1:8080/".
    [[nodiscard]] std::string url() const;

    /// `path` is matched exactly. A GET must change nothing.
    void get(std::string path, Handler handler);
    /// Serves a file whose `contents` and `media_type` outlive the server.
    void get(std::string path, std::string_view contents, std::string_view media_type);
    /// Only a page from this server may post: the request's Origin must say so.
    void post(std::string path, Handler handler);

private:
    class State;
    std::shared_ptr<State> state_;
};

}  // namespace fedling
