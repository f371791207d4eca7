#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include <fedling/runtime/transport.hpp>

#include "bus.hpp"
#include "settings.hpp"

namespace fedling::ble {

/// The packets to and from one peer, whichever GATT role this end has. Each direction goes through
/// a socket if bluetoothd gave one, and otherwise through D-Bus. The host owns the `Connection`,
/// which ends when this is destroyed.
class Pipe final : private Connection::Listener {
public:
    /// `send` is used while there is no socket to write to. `changed` says that `is_broken` or
    /// `is_dropped` has, and must not destroy the pipe before it returns.
    Pipe(TransportHost& host, std::function<void(Packet)> send, std::function<void()> changed);
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();

    /// These two own the socket.
    void read_from(int socket);
    void write_to(int socket);
    void deliver(Packet packet);

    /// Hands the host its connection, unless that has been done.
    void open(const std::string& address, int mtu, const Settings& settings);
    /// Tells the host that the peer only makes way for another.
    void end_turn();

    /// Whether bluetoothd has closed the socket that is read.
    [[nodiscard]] bool is_broken() const noexcept { return is_broken_; }
    /// Whether the host has let go of the connection.
    [[nodiscard]] bool is_dropped() const noexcept { return was_opened_ && end_ == nullptr; }
    [[nodiscard]] Connection::Need host_need() const;
    [[nodiscard]] std::uint64_t bytes_moved() const noexcept { return bytes_moved_; }

private:
    class End;

    void ready() override;
    void ended(std::string error) override;
    std::unique_ptr<Connection> wrap(int socket);
    std::size_t read(MutableBytes buffer);
    std::size_t write(Bytes packet);

    TransportHost& host_;
    std::function<void(Packet)> send_;
    std::function<void()> changed_;
    std::unique_ptr<Connection> input_;
    std::unique_ptr<Connection> output_;
    std::deque<Packet> inbox_;
    End* end_ = nullptr;
    std::uint64_t bytes_moved_ = 0;
    bool was_opened_ = false;
    bool is_broken_ = false;
};

}  // namespace fedling::ble
