// Feeds arbitrary input to one LinkSession: frames, packets, the handshake and records.
//
// The input is three bytes of settings and then a script of steps. So that the fuzzer gets past
// the checks, steps can ask for a correct CRC, and the cryptography is a stand-in.

#include <algorithm>
#include <cstring>
#include <string>

#include "link/crypto.hpp"
#include "link/test_end.hpp"

namespace fedling::test {
namespace {

/// Encrypts nothing. A tag is bad if it starts with FF, and so is a public key.
constexpr Crypto transparent{
    .hash = [](Bytes, Bytes, Secret& result) noexcept { result = {}; },
    .hmac = [](const Secret&, Bytes, Bytes, Secret& result) noexcept { result = {}; },
    .public_key = [](const Secret&, Secret& result) noexcept { result = {}; },
    .agree = [](const Secret&, const Secret& peer,
                Secret&) noexcept { return peer[0] != std::byte{0xFF}; },
    .seal = [](link::Cipher&, Bytes,
               MutableBytes sealed) noexcept { wipe(sealed.last(link::tag_bytes)); },
    .open =
        [](link::Cipher&, Bytes, Bytes sealed, std::byte* plain) noexcept {
            std::memmove(plain, sealed.data(), sealed.size() - link::tag_bytes);
            return sealed.last(link::tag_bytes)[0] != std::byte{0xFF};
        },
};

/// Makes every epoch of the session's 0x01010101.
class Ones final : public Entropy {
public:
    bool fill(MutableBytes output) noexcept override {
        std::fill(output.begin(), output.end(), std::byte{1});
        return true;
    }
};

enum class Step : std::uint8_t { raw, control, data, ack, wait, appetite, close, abort, count };

class Script {
public:
    explicit Script(Bytes input) : script_(input), end_(read_settings()) {
        end_.message.assign(3000, 'w');
    }

    void run() {
        while (!script_.rest().empty()) {
            take_turn();
            take_step(static_cast<Step>(next_byte() % static_cast<int>(Step::count)));
        }
        take_turn();
    }

private:
    std::uint8_t next_byte() { return script_.read<std::uint8_t>(); }

    Bytes next_bytes() {
        const std::size_t size = next_byte();
        return script_.read_bytes(std::min(size, script_.rest().size()));
    }

    LinkSettings read_settings() {
        const std::uint8_t flags = next_byte();
        const Medium media[] = {Medium::reliable_bytes(), Medium::serial_line(),
                                Medium::lossy_packets(min_packet_bytes + next_byte()),
                                Medium::lossy_packets(min_packet_bytes)};
        return {.role = (flags & 4) != 0 ? Role::leader : Role::worker,
                .medium = media[flags & 3],
                .key = (flags & 8) != 0 ? &key_ : nullptr,
                .entropy = &entropy_,
                .window_packets = next_byte(),
                .record_bytes = min_record_bytes,
                .burst_bytes = (flags & 16) != 0 ? 64U : 0U};
    }

    void take_step(Step step) {
        const Role sender = end_.settings.role == Role::worker ? Role::leader : Role::worker;
        const link::Flow flow{{0x01010101, 0x01010101}, sender};
        std::array<std::byte, 300> buffer{};
        const MutableBytes packet = MutableBytes(buffer).subspan(link::frame_prefix_bytes);
        std::size_t size = 0;
        switch (step) {
            case Step::raw: unread_ += text_of(next_bytes()); break;
            case Step::control: {
                ByteWriter writer(packet);
                writer.write_bytes(next_bytes());
                writer.write(link::crc32(packet.first(writer.size())));
                size = writer.size();
                break;
            }
            case Step::data:
                size =
                    encode(link::DataPacket{next_byte(), next_byte(), next_bytes()}, flow, packet);
                break;
            case Step::ack:
                size =
                    encode(link::AckPacket{next_byte(), next_byte(), script_.read<std::uint32_t>()},
                           flow, packet);
                break;
            case Step::wait: now_ += script_.read<std::uint16_t>(); break;
            case Step::appetite: end_.appetite = next_byte(); break;
            case Step::close: end_.session->close(); break;
            default: end_.session->abort();
        }
        const bool is_framed = end_.settings.medium.needs_frames() && size != 0 &&
                               size <= link::max_framed_packet_bytes;
        unread_ += text_of(is_framed ? Bytes(buffer).first(link::frame_in_place(buffer, size))
                                     : packet.first(size));
    }

    void take_turn() {
        // A copy of just the right size lets the sanitiser see a read past the end.
        const Bytes unread = bytes_of(unread_);
        const std::vector<std::byte> input(unread.begin(), unread.end());
        const std::size_t used = end_.session->receive(input, now_);
        FEDLING_ASSERT(used == input.size() ||
                       (used < input.size() && !end_.settings.medium.lossy));
        unread_.erase(0, used);

        end_.session->advance(now_);
        std::vector<std::byte> output(link_output_bytes(end_.settings));
        while (end_.session->transmit(output, now_) != 0) {
        }
        // A deadline in the past would make its driver spin.
        FEDLING_ASSERT(end_.session->deadline() > now_);
    }

    static constexpr Secret secret{};
    static constexpr std::string_view revoked[] = {"x"};

    ByteReader script_;
    Ones entropy_;
    LinkKey key_{.crypto = &transparent, .secret = &secret, .name = "w", .revoked = revoked};
    TestEnd end_;
    std::string unread_;
    Instant now_ = 0;
};

}  // namespace
}  // namespace fedling::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    fedling::test::Script(std::as_bytes(std::span(data, size))).run();
    return 0;
}
