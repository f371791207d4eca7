#include <fedling/swarm/line.hpp>

#include <fedling/spec/fields.hpp>

namespace fedling::swarm {
namespace {

using Kind = LineMessage::Kind;

void fields(auto& message, auto visit) noexcept {
    visit(message.kind);
    if (message.kind == Kind::heard || message.kind == Kind::radio) {
        for (auto& byte : message.packet) visit(byte);
    } else if (message.kind == Kind::contacts) {
        visit(message.contacts);
    } else if (message.kind == Kind::face) {
        visit(message.screen, message.group, message.role);
    }
}

}  // namespace

Frame::Frame(const LineMessage& message) noexcept {
    ByteWriter writer(MutableBytes(bytes_).subspan(link::frame_prefix_bytes));
    fields(message, WriteFields{writer});
    size_ = link::frame_in_place(bytes_, writer.size());
}

std::optional<LineMessage> LineReader::read(Bytes& input) noexcept {
    while (!input.empty()) {
        ByteReader reader(frames_.read(input).packet);
        LineMessage message;
        fields(message, ReadFields{reader});
        if (reader.ok() && reader.rest().empty() && message.kind >= Kind::heard &&
            message.kind <= Kind::face && Settings{message.group, message.role}.is_valid()) {
            return message;
        }
    }
    return std::nullopt;
}

void Forwarder::hear(const Packet& packet) noexcept {
    const std::optional<Report> report = decode(packet);
    if (!report || report->reminder) return;
    waiting_[report->group * neuron_roles.size() + index_of(report->role)] = packet;
}

Frame& Forwarder::frame() noexcept {
    for (std::size_t tried = 0; frame_.rest().empty() && tried < waiting_.size(); ++tried) {
        if (++turn_ == waiting_.size()) turn_ = 0;
        std::optional<Packet>& packet = waiting_[turn_];
        if (packet) frame_ = Frame({.kind = Kind::heard, .packet = *packet});
        packet.reset();
    }
    return frame_;
}

}  // namespace fedling::swarm
