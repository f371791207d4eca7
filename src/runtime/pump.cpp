#include "runtime/pump.hpp"

namespace fedling {
namespace {

/// A peer that has proved nothing can leave no larger backlog than this.
constexpr std::size_t handshake_read_bytes = 256;
/// Enough for a serial frame, and for a record worth its tag.
constexpr std::size_t least_room_bytes = 1024;

}  // namespace

Pump::Pump(Connection& connection, LinkSession& session, bool keyed, SharedBuffers& buffers,
           Traffic& traffic)
    : connection_(connection),
      session_(session),
      buffers_(buffers),
      traffic_(traffic),
      unread_(buffers),
      unsent_(buffers),
      borrows_inbox_(keyed && !connection.info().medium.lossy) {}

MutableBytes Pump::input_buffer(StreamHandler* handler) {
    if (connection_.info().medium.packet_bytes != 0) return buffers_.whole_chunk();
    if (!session_.is_open() && !session_.is_idle()) {
        return buffers_.chunk().first(handshake_read_bytes);
    }
    const MutableBytes in_place = handler != nullptr ? handler->input_in_place() : MutableBytes();
    return in_place.empty() ? buffers_.chunk() : in_place;
}

bool Pump::move_input(Instant now, StreamHandler* handler) {
    if (!unread_.empty()) {
        const std::size_t used = offer(unread_.rest(), now);
        unread_.consume(used);
        return used != 0;
    }
    MutableBytes input = input_buffer(handler);
    input = input.first(connection_.read(input));
    if (input.empty()) return false;
    count(&Traffic::received_bytes, input.size());
    unread_.keep(input.subspan(offer(input, now)));
    return true;
}

bool Pump::move_output(Instant now, StreamHandler* handler) {
    if (!unsent_.empty()) {
        const std::size_t written = write_kept(unsent_.rest(), now);
        unsent_.consume(written);
        return written != 0;
    }
    if (handler != nullptr) {
        if (const Bytes in_place = handler->output_in_place(); !in_place.empty()) {
            const std::size_t written = write_kept(in_place, now);
            handler->skip_output(written);
            return written != 0;
        }
    }
    const Medium& medium = connection_.info().medium;
    const bool one_packet = medium.lossy && medium.packet_bytes != 0;
    const MutableBytes output = one_packet ? buffers_.whole_chunk() : buffers_.chunk();
    std::size_t size = 0;
    // Small pieces are gathered, so that they share a system call.
    while (const std::size_t piece = session_.transmit(output.subspan(size), now)) {
        size += piece;
        if (one_packet || output.size() - size < least_room_bytes) break;
    }
    const std::uint16_t earlier = std::exchange(repeats_counted_, session_.repeats());
    count(&Traffic::retransmissions, static_cast<std::uint16_t>(repeats_counted_ - earlier));
    const Bytes filled = output.first(size);
    unsent_.keep(filled.subspan(write(filled)));
    return size != 0;
}

void Pump::count(std::uint64_t Traffic::* kind, std::uint64_t amount) noexcept {
    traffic_.*kind += amount;
    own_traffic_.*kind += amount;
}

std::size_t Pump::offer(Bytes input, Instant now) {
    if (!borrows_inbox_) return session_.receive(input, now);
    if (inbox_.empty()) {
        inbox_ = buffers_.take_inbox();
        session_.lend_memory(inbox_);
    }
    const std::size_t used = session_.receive(input, now);
    if (!session_.holds_memory()) buffers_.return_inbox(inbox_);
    return used;
}

std::size_t Pump::write(Bytes output) {
    const std::size_t packet_bytes = connection_.info().medium.packet_bytes;
    std::size_t written = 0;
    while (written < output.size()) {
        Bytes piece = output.subspan(written);
        if (packet_bytes != 0) piece = at_most(piece, packet_bytes);
        const std::size_t taken = connection_.write(piece);
        written += taken;
        if (taken < piece.size()) break;
    }
    count(&Traffic::sent_bytes, written);
    return written;
}

/// For bytes that do not come from the session in this turn, so that it cannot see them move.
std::size_t Pump::write_kept(Bytes output, Instant now) {
    const std::size_t written = write(output);
    if (written != 0 && !connection_.info().medium.lossy) session_.note_progress(now);
    return written;
}

}  // namespace fedling
