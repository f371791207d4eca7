#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include <fedling/runtime/network.hpp>
#include <fedling/runtime/transport.hpp>

#include "runtime/peer.hpp"
#include "runtime/waiting_room.hpp"

namespace fedling {

/// What all of a network's sites use.
struct SiteCommons {
    PeerCommons peers;
    Network::Accept accept;
    std::function<void(const std::string&)> log;
    std::function<void()> peer_finished;
    bool has_opened = false;
};

/// One URL of a network: its transport, the peers that came through it, and its redialling.
class Site final : public TransportHost, private PeerOwner {
public:
    Site(SiteCommons& commons, const TransportRegistry& transports, const std::string& text,
         Mode wanted);
    ~Site();

    void open() { transport_->open(); }
    void shut_down();
    void expel_revoked();

    [[nodiscard]] bool has_peers() const noexcept { return !peers_.empty(); }
    [[nodiscard]] std::string bound_url() const;
    [[nodiscard]] Milliseconds longest_wait() const { return transport_->longest_wait(); }

private:
    void connected(std::unique_ptr<Connection> connection) override;
    void retry(const Diagnosis& why) override;
    void warn(const Diagnosis& what) override;
    [[nodiscard]] std::string key_name() const override;

    std::unique_ptr<StreamHandler> opened(Peer& peer) override;
    void failed(Peer& peer, const LinkFault& fault) override;
    bool silent(Peer& peer) override;
    void printed(Peer& peer, const std::string& line) override;
    void finished(Peer& peer) override;

    void open_later();
    void say_once(const std::string& topic, const std::string& line);

    SiteCommons& commons_;
    std::unique_ptr<Transport> transport_;
    std::unordered_map<Peer*, std::shared_ptr<Peer>> peers_;
    WaitingRoom<Peer> unproven_;

    Timer redial_;
    Milliseconds pause_ = 0;
    Instant opened_at_ = never;
    bool shutting_down_ = false;

    std::set<std::string> said_;
    Instant forget_said_at_ = 0;
};

}  // namespace fedling
