#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/link/session.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/runtime/transport.hpp>

#include "runtime/debug_lines.hpp"
#include "runtime/keyring.hpp"
#include "runtime/peer_buffers.hpp"
#include "runtime/pump.hpp"

namespace fedling {

class Peer;

/// What all of a network's peers use.
struct PeerCommons {
    EventLoop& loop;
    Role role;
    Keyring keyring;
    SharedBuffers buffers;
    Traffic traffic;
};

/// What a peer reports to.
class PeerOwner {
public:
    virtual std::unique_ptr<StreamHandler> opened(Peer& peer) = 0;
    virtual void failed(Peer& peer, const LinkFault& fault) = 0;
    /// A lossy connection has gone a while with no stream. Returns whether to keep it.
    virtual bool silent(Peer& peer) = 0;
    virtual void printed(Peer& peer, const std::string& line) = 0;
    /// The connection is over, and the owner should let go of the peer.
    virtual void finished(Peer& peer) = 0;

protected:
    ~PeerOwner() = default;
};

/// One connection, its session, and the handler of its current stream. All of its work is done in
/// turns on the loop, each short enough to leave time for other peers.
class Peer final : public Stream,
                   public std::enable_shared_from_this<Peer>,
                   private LinkHandler,
                   private Connection::Listener {
public:
    /// Call `wake` to start it. A lossy connection is `silent` after `patience` with no stream.
    Peer(PeerCommons& commons, PeerOwner& owner, std::unique_ptr<Connection> connection,
         Milliseconds patience);

    [[nodiscard]] const std::string& name() const override { return name_; }
    [[nodiscard]] const std::string& address() const override { return info().address; }
    [[nodiscard]] Traffic take_traffic() override { return pump_.take_traffic(); }
    void wake() override;
    void close() override;
    void abort() override { expel(LinkEnd::closed_here); }

    /// Drops the stream, or the handshake, for the given reason.
    void expel(LinkEnd why);
    /// Closes the stream, and then the connection.
    void shut_down();

    [[nodiscard]] bool is_open() const noexcept { return session_.is_open(); }
    [[nodiscard]] const ConnectionInfo& info() const noexcept { return connection_->info(); }

private:
    void opened(std::string_view name, Instant now) noexcept override;
    std::size_t receive(Bytes input, Instant now) noexcept override;
    std::size_t transmit(MutableBytes output, Instant now) noexcept override;
    void closed(const LinkFault& fault, Instant now) noexcept override;
    void failed(const LinkFault& fault, Instant now) noexcept override;
    void stray(Bytes bytes) noexcept override;

    void ready() override { wake(); }
    void ended(std::string error) override;
    [[nodiscard]] Connection::Need need() const override;
    void turn_over() override;

    void take_turn();
    [[nodiscard]] StreamHandler* plain_handler() const noexcept;
    void move_bytes(Instant now);
    void wind_down(Instant now);
    void finish(Instant now);
    void release_handler() noexcept;
    template <typename Call>
    void guarded(Call call) noexcept;

    PeerCommons& commons_;
    PeerOwner& owner_;
    std::unique_ptr<Connection> connection_;
    std::vector<std::byte> memory_;
    LinkSession session_;
    Pump pump_;
    Timer timer_;
    DebugLines debug_lines_;

    std::string name_;
    std::unique_ptr<StreamHandler> handler_;
    std::optional<LinkEnd> stream_end_;  // Until the handler is told.
    std::optional<LinkEnd> expelled_;
    std::optional<std::string> connection_error_;  // Set, perhaps to "", once it has ended.
    std::exception_ptr exception_;

    Milliseconds patience_;
    Instant silent_at_;
    Instant linger_until_ = never;
    bool turn_is_posted_ = false;
    bool has_opened_ = false;
    bool is_last_stream_;
    bool sent_finish_ = false;
    bool finished_ = false;
};

}  // namespace fedling
