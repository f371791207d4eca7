#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include <fedling/runtime/transport.hpp>
#include <fedling/swarm/line.hpp>

namespace fedling::swarm {

/// The PC's end of the line to one board.
class Line final : private Connection::Listener {
public:
    explicit Line(std::unique_ptr<Connection> connection);
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;

    /// Drops the message if the board has stopped reading.
    void send(const LineMessage& message);
    /// Moves bytes both ways. Returns false once the line has ended.
    bool poll();

    std::function<void(const LineMessage&)> on_message;
    std::function<void()> on_end;

private:
    void ready() override {}
    void ended(std::string /*error*/) override { has_ended_ = true; }

    std::unique_ptr<Connection> connection_;
    LineReader reader_;
    std::vector<std::byte> unsent_;
    bool has_ended_ = false;
};

/// The lines that come through one URL. One that is dialled is dialled again when it ends.
class Lines final : private TransportHost {
public:
    using TransportHost::Mode;

    /// Throws an `Error` if the URL can never work.
    Lines(EventLoop& event_loop, const TransportRegistry& transports, const std::string& text,
          Mode wanted, std::function<void(Line&)> on_open);

    void poll();
    [[nodiscard]] std::string bound_url() const { return transport_->bound_url(); }
    /// Why there is no line, for the user; empty if all is well.
    [[nodiscard]] const std::string& trouble() const noexcept { return trouble_; }

private:
    void connected(std::unique_ptr<Connection> connection) override;
    void retry(const Diagnosis& why) override;
    void warn(const Diagnosis& what) override;
    [[nodiscard]] std::string key_name() const override { return {}; }

    std::function<void(Line&)> on_open_;
    std::unique_ptr<Transport> transport_;
    std::list<Line> lines_;
    Timer redial_;
    std::string trouble_;
};

}  // namespace fedling::swarm
