#include <fedling/federation/protocol_link.hpp>

namespace fedling {

void ProtocolLink::start(const LinkSettings& settings, MutableBytes memory, Instant now) noexcept {
    stop(now);
    session_.emplace(settings, memory, static_cast<LinkHandler&>(*this), now);
}

void ProtocolLink::stop(Instant now) noexcept {
    if (session_) session_->disconnect(LinkEnd::connection_lost, now);
    session_.reset();
}

std::size_t ProtocolLink::give(MutableBytes output, Instant now) noexcept {
    if (is_open()) follow(*session_);
    return session_->transmit(output, now);
}

void ProtocolLink::opened(std::string_view name, Instant /*now*/) noexcept {
    mismatch_.reset();
    connect(name);
}

void ProtocolLink::failed(const LinkFault& fault, Instant /*now*/) noexcept {
    if (fault.is_mismatch()) mismatch_ = fault.end;
}

void WorkerLink::connect(std::string_view /*proven_name*/) noexcept {
    worker_.connect();
}

std::size_t WorkerLink::receive(Bytes input, Instant /*now*/) noexcept {
    worker_.receive(input);
    return input.size();
}

std::size_t WorkerLink::transmit(MutableBytes output, Instant /*now*/) noexcept {
    return worker_.transmit(output);
}

void WorkerLink::closed(const LinkFault& /*fault*/, Instant /*now*/) noexcept {
    worker_.disconnect();
}

void WorkerLink::follow(LinkSession& session) noexcept {
    if (!worker_.wants_close()) return;
    worker_.parting().reason == Parting::silent ? session.abort() : session.close();
}

void LeaderLink::connect(std::string_view proven_name) noexcept {
    connection_ = leader_.connect(proven_name);
}

std::size_t LeaderLink::receive(Bytes input, Instant /*now*/) noexcept {
    if (connection_) leader_.receive(*connection_, input);
    return input.size();
}

std::size_t LeaderLink::transmit(MutableBytes output, Instant /*now*/) noexcept {
    return connection_ ? leader_.transmit(*connection_, output) : 0;
}

void LeaderLink::closed(const LinkFault& /*fault*/, Instant /*now*/) noexcept {
    if (connection_) leader_.disconnect(*connection_);
    connection_.reset();
}

void LeaderLink::follow(LinkSession& session) noexcept {
    if (!connection_ || leader_.wants_close(*connection_)) session.close();
}

}  // namespace fedling
