#pragma once

#include <algorithm>
#include <cstddef>

#include <fedling/link/framing.hpp>
#include <fedling/link/packet.hpp>
#include <fedling/link/receive_window.hpp>
#include <fedling/link/records.hpp>
#include <fedling/link/send_window.hpp>
#include <fedling/link/settings.hpp>

namespace fedling::link {

/// The sizes that follow from a session's settings. Those of unused layers are 0.
struct Layout {
    explicit constexpr Layout(const LinkSettings& settings, bool keyed) noexcept {
        if (keyed) {
            record_bytes = std::clamp(settings.record_bytes, min_record_bytes, max_record_bytes);
            inbox_bytes = record_bytes + tag_bytes;
        }
        if (!settings.medium.lossy) return;

        const bool framed = settings.medium.needs_frames();
        const std::size_t framing = framed ? frame_overhead_bytes : 0;
        packet_bytes = std::min(framed ? max_framed_packet_bytes : settings.medium.packet_bytes,
                                max_packet_bytes);
        window_packets = std::clamp<std::size_t>(settings.window_packets, 1, max_window_packets);
        if (settings.burst_bytes != 0) {
            // A burst may hold an acknowledgement as well as the data.
            const std::size_t ack = ack_bytes + framing;
            const std::size_t room =
                std::max(settings.burst_bytes, ack + min_packet_bytes + framing) - ack;
            packet_bytes = std::min(packet_bytes, room - framing);
            window_packets = std::min(window_packets, room / (packet_bytes + framing));
        }
        const std::size_t payload = packet_bytes - data_overhead_bytes;
        refill_bytes = std::max(payload, keyed ? record_bytes + record_overhead_bytes : 0);
        send_bytes = SendWindow::memory_bytes(window_packets, payload, refill_bytes);
        receive_bytes = ReceiveWindow::memory_bytes(window_packets, payload);
        frame_bytes = framed ? packet_bytes : 0;
        output_bytes = packet_bytes + framing;
    }

    [[nodiscard]] constexpr std::size_t memory_bytes() const noexcept {
        return send_bytes + receive_bytes + frame_bytes + inbox_bytes;
    }

    std::size_t packet_bytes = 0;
    std::size_t window_packets = 0;
    std::size_t record_bytes = 0;
    std::size_t refill_bytes = 0;
    std::size_t output_bytes = record_overhead_bytes + 1;

    // The parts of the session's memory, in order.
    std::size_t send_bytes = 0;
    std::size_t receive_bytes = 0;
    std::size_t frame_bytes = 0;
    std::size_t inbox_bytes = 0;
};

}  // namespace fedling::link
