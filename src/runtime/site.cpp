#include "runtime/site.hpp"

#include <algorithm>
#include <utility>

#include <sodium/randombytes.h>

#include <fedling/support/text.hpp>

#include "runtime/link_wording.hpp"

namespace fedling {
namespace {

constexpr std::size_t max_unproven = 4096;

constexpr Milliseconds first_pause = 50;
constexpr Milliseconds longest_pause = 2000;

/// How long a lossy connection may have no stream. A lone one then earns a hint in the log; one
/// of many is dropped.
constexpr Milliseconds lone_patience = 5000;
constexpr Milliseconds crowd_patience = 30'000;

/// Strangers can cause messages, so a listener says only so many in a period.
constexpr std::size_t max_topics = 100;
constexpr Milliseconds topic_period = 600'000;

/// Whether it is just a connection coming and going, as in a port scan or a restart.
bool is_routine(LinkEnd end) {
    return end <= LinkEnd::peer_restarted;
}

}  // namespace

Site::Site(SiteCommons& commons, const TransportRegistry& transports, const std::string& text,
           Mode wanted)
    : TransportHost(commons.peers.loop, Url::parse(text), wanted, commons.peers.role,
                    commons.peers.keyring.link_key() != nullptr),
      commons_(commons),
      unproven_(max_unproven),
      redial_(loop, [this] { open(); }) {
    transport_ = transports.create(*this);
}

Site::~Site() {
    // A connection or a transport may report as it is destroyed.
    shutting_down_ = true;
    peers_.clear();
    transport_.reset();
}

void Site::shut_down() {
    shutting_down_ = true;
    redial_.set(never);
    for (const auto& entry : peers_) entry.first->shut_down();
}

void Site::expel_revoked() {
    for (const auto& entry : peers_) {
        Peer& peer = *entry.first;
        if (!peer.is_open()) {
            // Its handshake may have passed the old list.
            peer.expel(LinkEnd::closed_here);
        } else if (commons_.peers.keyring.revokes(peer.name())) {
            peer.expel(LinkEnd::revoked);
        }
    }
}

std::string Site::bound_url() const {
    const std::string bound = transport_->bound_url();
    return bound.empty() ? url.text : bound;
}

void Site::connected(std::unique_ptr<Connection> connection) {
    if (shutting_down_) return;
    const ConnectionInfo& info = connection->info();
    if (info.needs_key) require_key("others could reach this link or listen in");
    if (info.medium.lossy && !info.medium.needs_frames() &&
        info.medium.packet_bytes < min_packet_bytes) {
        url.refuse("its packets hold only " + counted(info.medium.packet_bytes, "byte"),
                   "carry at least " + counted(min_packet_bytes, "byte") + " in each");
    }
    const auto peer = std::make_shared<Peer>(
        commons_.peers, static_cast<PeerOwner&>(*this), std::move(connection),
        transport_->yields_many() ? crowd_patience : lone_patience);
    peers_.emplace(peer.get(), peer);
    peer->wake();
    if (Peer* const displaced = unproven_.enter(peer.get(), peer->info().origin)) {
        peers_.erase(displaced);
    }
}

void Site::retry(const Diagnosis& why) {
    if (shutting_down_) return;
    Diagnosis waiting = why;
    waiting.file = url.text;
    waiting.cause += "; waiting";
    say_once(why.cause, line_of(waiting));
    open_later();
}

void Site::warn(const Diagnosis& what) {
    Diagnosis warning = what;
    warning.file = url.text;
    say_once(what.cause, line_of(warning));
}

std::string Site::key_name() const {
    return has_key ? std::string(commons_.peers.keyring.link_key()->name) : "";
}

std::unique_ptr<StreamHandler> Site::opened(Peer& peer) {
    unproven_.leave(&peer);
    commons_.has_opened = true;
    opened_at_ = EventLoop::now();
    if (!transport_->yields_many()) said_.clear();
    return commons_.accept(peer);
}

void Site::failed(Peer& peer, const LinkFault& fault) {
    const bool dials_one = mode == Mode::connect && !transport_->yields_many();
    if (shutting_down_ || fault.end == LinkEnd::closed_here) return;
    if (is_routine(fault.end) && (!dials_one || peer.info().medium.lossy)) return;

    Diagnosis diagnosis = describe(fault, commons_.peers.role);
    diagnosis.file = peer.address();
    // A refusal is not authenticated, so it must not be able to stop a run that is under way.
    const bool is_hopeless = fault.is_mismatch() || fault.end == LinkEnd::not_fedling;
    if (is_hopeless && dials_one && commons_.peers.role == Role::worker && !commons_.has_opened) {
        throw RunError(diagnosis);
    }
    diagnosis.place = "not connected";
    say_once(peer.info().origin + diagnosis.cause, line_of(diagnosis));
}

bool Site::silent(Peer& peer) {
    if (transport_->yields_many()) return false;
    const std::string other = commons_.peers.role == Role::worker ? "leader" : "worker";
    if (said_.empty()) {
        warn({.cause = "no " + other + " answers; waiting for one",
              .fix = peer.info().medium.needs_frames()
                         ? "check that it is running, and that both ends use the same baud rate"
                         : ""});
    }
    return true;
}

void Site::printed(Peer& peer, const std::string& line) {
    commons_.log(printable(peer.address() + " prints: " + line));
}

void Site::finished(Peer& peer) {
    unproven_.leave(&peer);
    peers_.erase(&peer);
    if (!transport_->yields_many()) open_later();
    commons_.peer_finished();
}

void Site::open_later() {
    if (shutting_down_) return;
    const Instant now = EventLoop::now();
    // Only a stream that lasted shows that the trouble is over.
    if (std::exchange(opened_at_, never) <= now - longest_pause) pause_ = 0;
    pause_ = std::clamp(2 * pause_, first_pause, longest_pause);
    // Workers that lost their leader together should not all come back together.
    redial_.set(now + pause_ - randombytes_uniform(static_cast<std::uint32_t>(pause_ / 2)));
}

void Site::say_once(const std::string& topic, const std::string& line) {
    if (const Instant now = EventLoop::now(); now >= forget_said_at_ && transport_->yields_many()) {
        said_.clear();
        forget_said_at_ = now + topic_period;
    }
    if (said_.size() >= max_topics || !said_.insert(topic).second) return;
    commons_.log(line);
    if (said_.size() == max_topics) {
        commons_.log(
            line_of({.file = url.text, .cause = "further refusals are not shown for now"}));
    }
}

}  // namespace fedling
