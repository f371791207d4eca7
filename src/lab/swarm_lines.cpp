#include "lab/swarm_lines.hpp"

#include <array>
#include <utility>

#include "runtime/link_wording.hpp"

namespace fedling::swarm {
namespace {

constexpr std::size_t max_unsent_bytes = 4096;
constexpr Milliseconds redial_pause = 500;

}  // namespace

Line::Line(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {
    connection_->report_to(*this);
}

void Line::send(const LineMessage& message) {
    if (unsent_.size() >= max_unsent_bytes) return;
    const Frame frame(message);
    const Bytes bytes = frame.rest();
    unsent_.insert(unsent_.end(), bytes.begin(), bytes.end());
}

bool Line::poll() {
    std::array<std::byte, 4096> buffer{};
    Bytes input = Bytes(buffer).first(connection_->read(buffer));
    while (const std::optional<LineMessage> message = reader_.read(input)) on_message(*message);

    if (!unsent_.empty()) {
        const auto written = static_cast<std::ptrdiff_t>(connection_->write(unsent_));
        unsent_.erase(unsent_.begin(), unsent_.begin() + written);
    }
    if (has_ended_ && on_end) on_end();
    return !has_ended_;
}

Lines::Lines(EventLoop& event_loop, const TransportRegistry& transports, const std::string& text,
             Mode wanted, std::function<void(Line&)> on_open)
    : TransportHost(event_loop, Url::parse(text), wanted, fedling::Role::leader, false),
      on_open_(std::move(on_open)),
      transport_(transports.create(*this)),
      redial_(event_loop, [this] { transport_->open(); }) {
    transport_->open();
}

void Lines::poll() {
    const std::size_t ended = lines_.remove_if([](Line& line) { return !line.poll(); });
    if (ended > 0 && !transport_->yields_many()) retry({.cause = "the line has ended"});
}

void Lines::connected(std::unique_ptr<Connection> connection) {
    trouble_.clear();
    on_open_(lines_.emplace_back(std::move(connection)));
}

void Lines::retry(const Diagnosis& why) {
    warn(why);
    redial_.set(EventLoop::now() + redial_pause);
}

void Lines::warn(const Diagnosis& what) {
    Diagnosis named = what;
    named.file = url.text;
    trouble_ = line_of(named);
}

}  // namespace fedling::swarm
