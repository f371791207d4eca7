#include "pipe.hpp"

#include <algorithm>
#include <utility>

namespace fedling::ble {
namespace {

/// More than a peer that keeps to its window can send: its data and its acknowledgements.
constexpr std::size_t inbox_packets = 4 * max_window_packets;

}  // namespace

/// Either this or its pipe may go first.
class Pipe::End final : public Connection {
public:
    End(Pipe& owner, ConnectionInfo info) : Connection(std::move(info)), pipe(&owner) {}
    End(const End&) = delete;
    End& operator=(const End&) = delete;
    ~End() override {
        if (pipe == nullptr) return;
        pipe->end_ = nullptr;
        pipe->changed_();
    }

    std::size_t read(MutableBytes buffer) override {
        return pipe != nullptr ? pipe->read(buffer) : 0;
    }
    std::size_t write(Bytes bytes) override {
        return pipe != nullptr ? pipe->write(bytes) : bytes.size();
    }

    using Connection::ended;
    using Connection::need;
    using Connection::ready;
    using Connection::turn_over;

    Pipe* pipe;
};

Pipe::Pipe(TransportHost& host, std::function<void(Packet)> send, std::function<void()> changed)
    : host_(host), send_(std::move(send)), changed_(std::move(changed)) {}

Pipe::~Pipe() {
    if (end_ == nullptr) return;
    end_->pipe = nullptr;
    end_->ended();
}

std::unique_ptr<Connection> Pipe::wrap(int socket) {
    auto connection = make_connection(host_.loop, socket, {});
    connection->report_to(*this);
    ready();
    return connection;
}

void Pipe::read_from(int socket) {
    input_ = wrap(socket);
}

void Pipe::write_to(int socket) {
    output_ = wrap(socket);
}

void Pipe::deliver(Packet packet) {
    if (!packet.empty() && inbox_.size() < inbox_packets) inbox_.push_back(std::move(packet));
    ready();
}

void Pipe::open(const std::string& address, int mtu, const Settings& settings) {
    if (std::exchange(was_opened_, true)) return;
    // The radio loses nothing, but bluetoothd drops and reorders packets.
    auto end = std::make_unique<End>(
        *this, ConnectionInfo{.address = "ble://" + address,
                              .origin = address,
                              .medium = Medium::lossy_packets(settings.packet_bytes_at(mtu))});
    end_ = end.get();
    host_.connected(std::move(end));
}

void Pipe::end_turn() {
    if (end_ != nullptr) end_->turn_over();
}

Connection::Need Pipe::host_need() const {
    return end_ != nullptr ? end_->need() : Connection::Need::unproven;
}

void Pipe::ready() {
    if (end_ != nullptr) end_->ready();
}

void Pipe::ended(std::string /*error*/) {
    is_broken_ = true;
    changed_();
}

std::size_t Pipe::read(MutableBytes buffer) {
    std::size_t size = 0;
    if (!inbox_.empty()) {
        size = std::min(inbox_.front().size(), buffer.size());
        std::copy_n(inbox_.front().begin(), size, buffer.begin());
        inbox_.pop_front();
    } else if (input_) {
        size = input_->read(buffer);
    }
    bytes_moved_ += size;
    return size;
}

std::size_t Pipe::write(Bytes packet) {
    if (!output_) send_(Packet(packet.begin(), packet.end()));
    const std::size_t size = output_ ? output_->write(packet) : packet.size();
    bytes_moved_ += size;
    return size;
}

}  // namespace fedling::ble
