#pragma once

#include <optional>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/link/session.hpp>

namespace fedling {

/// Joins a `LinkSession` on a lossy medium to a worker or a leader, for a driver that polls. Each
/// stream of the session is one connection of the protocol. One turn of the driver is:
///
///     link.take(input, now);                      // for whatever has arrived
///     link.advance(now);
///     while (auto size = link.give(output, now)) send(output.first(size));
class ProtocolLink : LinkHandler {
public:
    /// Begins a session, in place of any other. It borrows what `LinkSession` does.
    void start(const LinkSettings& settings, MutableBytes memory, Instant now) noexcept;
    /// For a medium that has gone. Until the next `start`, only the const functions may be called.
    void stop(Instant now) noexcept;

    void take(Bytes input, Instant now) noexcept { session_->receive(input, now); }
    void advance(Instant now) noexcept { session_->advance(now); }
    [[nodiscard]] std::size_t give(MutableBytes output, Instant now) noexcept;

    [[nodiscard]] Instant deadline() const noexcept {
        return session_ ? session_->deadline() : never;
    }
    [[nodiscard]] bool is_open() const noexcept { return session_ && session_->is_open(); }
    [[nodiscard]] bool is_idle() const noexcept { return !session_ || session_->is_idle(); }
    /// Why attempts have failed since a stream last opened, if trying again will not help.
    [[nodiscard]] std::optional<LinkEnd> mismatch() const noexcept { return mismatch_; }

protected:
    ~ProtocolLink() = default;

private:
    void opened(std::string_view name, Instant now) noexcept final;
    void failed(const LinkFault& fault, Instant now) noexcept final;

    virtual void connect(std::string_view proven_name) noexcept = 0;
    /// Closes the open stream, if the protocol has done with it.
    virtual void follow(LinkSession& session) noexcept = 0;

    std::optional<LinkSession> session_;
    std::optional<LinkEnd> mismatch_;
};

class WorkerLink final : public ProtocolLink {
public:
    explicit WorkerLink(WorkerProtocol& worker) noexcept : worker_(worker) {}

private:
    void connect(std::string_view proven_name) noexcept override;
    std::size_t receive(Bytes input, Instant now) noexcept override;
    std::size_t transmit(MutableBytes output, Instant now) noexcept override;
    void closed(const LinkFault& fault, Instant now) noexcept override;
    void follow(LinkSession& session) noexcept override;

    WorkerProtocol& worker_;
};

class LeaderLink final : public ProtocolLink {
public:
    explicit LeaderLink(LeaderProtocol& leader) noexcept : leader_(leader) {}

private:
    void connect(std::string_view proven_name) noexcept override;
    std::size_t receive(Bytes input, Instant now) noexcept override;
    std::size_t transmit(MutableBytes output, Instant now) noexcept override;
    void closed(const LinkFault& fault, Instant now) noexcept override;
    void follow(LinkSession& session) noexcept override;

    LeaderProtocol& leader_;
    std::optional<ConnectionId> connection_;  // Unset too if the leader had no room.
};

}  // namespace fedling
