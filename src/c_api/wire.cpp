#include "c_api/wire.hpp"

#include <algorithm>

#include "c_api/status.hpp"

namespace fedling::c_api {
namespace {

constexpr std::size_t line_input_bytes = 64;
/// Keeps a flood from holding up the application.
constexpr int most_reads_a_turn = 64;
/// How often a port is asked again when it has no connection, or no room.
constexpr Milliseconds retry_interval = 5;

LinkSettings settings_of(const fedling_port& port, std::size_t packet_bytes) noexcept {
    return {.medium = port.packet_bytes == 0 ? Medium::serial_line()
                                             : Medium::lossy_packets(packet_bytes),
            .window_packets = port.window_packets == 0 ? 4U : port.window_packets,
            .record_bytes = port.record_bytes == 0 ? 512U : port.record_bytes,
            .burst_bytes = port.buffer_bytes};
}

std::size_t output_bytes(const fedling_port& port) noexcept {
    return link_output_bytes(settings_of(port, port.packet_bytes));
}

std::size_t input_bytes(const fedling_port& port) noexcept {
    return port.packet_bytes == 0 ? line_input_bytes : port.packet_bytes;
}

}  // namespace

std::size_t link_bytes(const fedling_port& port, bool keyed) noexcept {
    // Smaller packets can take more memory, where more of them fit in the board's buffer.
    std::size_t session_bytes = link_memory_bytes(settings_of(port, port.packet_bytes), keyed);
    for (std::size_t size = min_packet_bytes; size < port.packet_bytes; ++size) {
        session_bytes = std::max(session_bytes, link_memory_bytes(settings_of(port, size), keyed));
    }
    return aligned(output_bytes(port) + input_bytes(port)) + aligned(session_bytes);
}

fedling_status Wire::check(const fedling_port& port, bool keyed) noexcept {
    if (port.send == nullptr || port.receive == nullptr) return FEDLING_BAD_ARGUMENT;
    if (port.packet_bytes == 0) return FEDLING_OK;
    if (port.packet_bytes < min_packet_bytes) return FEDLING_BAD_ARGUMENT;
    return keyed ? FEDLING_OK : FEDLING_NEEDS_KEY;
}

void Wire::hang_up() noexcept {
    link_.stop(board_.now());
    connection_ = 0;
    unsent_ = {};
    has_more_input_ = false;
}

void Wire::follow_connection() noexcept {
    const std::size_t most = std::max<std::size_t>(port_.packet_bytes, 1);
    std::size_t size =
        port_.connection == nullptr ? most : std::min(port_.connection(port_.context), most);
    if (port_.packet_bytes != 0 && size < min_packet_bytes) size = 0;
    if (size == connection_) return;
    hang_up();
    connection_ = static_cast<std::uint16_t>(size);
    if (size == 0) return;
    LinkSettings settings = settings_of(port_, size);
    settings.role = role_;
    settings.key = board_.key();
    settings.entropy = &board_;
    link_.start(settings, memory_.subspan(aligned(output_bytes(port_) + input_bytes(port_))),
                board_.now());
}

void Wire::receive() noexcept {
    follow_connection();
    if (connection_ == 0) return;
    const MutableBytes input = memory_.subspan(output_bytes(port_), input_bytes(port_));
    for (int reads = 0; reads < most_reads_a_turn; ++reads) {
        const std::size_t size = port_.receive(
            port_.context, reinterpret_cast<std::uint8_t*>(input.data()), input.size());
        has_more_input_ = size != 0;
        if (!has_more_input_) break;
        link_.take(at_most(input, size), board_.now());
    }
    link_.advance(board_.now());
    if (link_.mismatch() == reported_) return;
    reported_ = link_.mismatch();
    if (reported_) board_.report_problem(status_of(*reported_));
}

void Wire::send() noexcept {
    if (connection_ == 0) return;
    const MutableBytes output = memory_.first(output_bytes(port_));
    while (true) {
        if (unsent_.empty()) unsent_ = output.first(link_.give(output, board_.now()));
        if (unsent_.empty()) return;
        const std::size_t taken = port_.send(
            port_.context, reinterpret_cast<const std::uint8_t*>(unsent_.data()), unsent_.size());
        if (taken == 0) return;
        const bool has_rest = port_.packet_bytes == 0 && taken < unsent_.size();
        unsent_ = has_rest ? unsent_.subspan(taken) : Bytes();
    }
}

Instant Wire::deadline() const noexcept {
    if (has_more_input_) return 0;
    return connection_ == 0 || !unsent_.empty() ? board_.last_reading() + retry_interval
                                                : link_.deadline();
}

}  // namespace fedling::c_api
