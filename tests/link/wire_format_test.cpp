#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers/documented.hpp"
#include "link/test_end.hpp"

namespace fedling::test {
namespace {

/// A vector from docs/link.md, where make_vectors.py put it with an independent implementation.
std::string documented(const std::string& name) {
    return documented_bytes("link.md", name);
}

std::string encoded(const auto&... arguments) {
    std::array<std::byte, 64> buffer{};
    return std::string(text_of(Bytes(buffer).first(link::encode(arguments..., buffer))));
}

std::string framed(const std::string& packet) {
    std::string frame = std::string(link::frame_prefix_bytes, '?') + packet + '?';
    EXPECT_EQ(link::frame_in_place(std::as_writable_bytes(std::span(frame)), packet.size()),
              frame.size());
    return frame;
}

constexpr link::Epochs epochs{0x11223344, 0x55667788};

TEST(WireFormat, PacketsAndFramesMatchTheVectors) {
    EXPECT_EQ(
        encoded(link::ControlPacket{link::ControlKind::welcome, link_version, epochs, 244, 8}),
        documented("welcome"));
    EXPECT_EQ(
        encoded(link::DataPacket{300, 5, bytes_of({"a\0b", 3})}, link::Flow{epochs, Role::worker}),
        documented("data"));
    EXPECT_EQ(encoded(link::AckPacket{300, 5, 0b110}, link::Flow{epochs, Role::leader}),
              documented("ack"));
    EXPECT_EQ(framed(documented("data")), documented("frame"));
}

TEST(WireFormat, APacketFailsItsCheckInAnotherStreamDirectionOrLap) {
    const std::string data = documented("data");
    EXPECT_TRUE(link::decode_data(bytes_of(data), {epochs, Role::worker}, 290));
    EXPECT_FALSE(link::decode_data(bytes_of(data), {{1, epochs.leader}, Role::worker}, 290));
    EXPECT_FALSE(link::decode_data(bytes_of(data), {epochs, Role::leader}, 290));
    EXPECT_FALSE(link::decode_data(bytes_of(data), {epochs, Role::worker}, 290 + 256));
}

class FixedEntropy final : public Entropy {
public:
    explicit FixedEntropy(char letter) : byte_(static_cast<std::byte>(letter)) {}

    bool fill(MutableBytes output) noexcept override {
        std::fill(output.begin(), output.end(), byte_);
        return true;
    }

private:
    std::byte byte_;
};

TEST(WireFormat, TheWorkerMatchesAnIndependentNoise) {
    const TestKeys keys;
    EXPECT_EQ(text_of(keys.worker_secret), documented("secret"));
    FixedEntropy entropy('W');
    TestEnd worker({.role = Role::worker, .key = &keys.worker, .entropy = &entropy});
    worker.message = "weights up";
    EXPECT_EQ(worker.output(), documented("greeting"));
    worker.input(documented("answer"));
    EXPECT_EQ(worker.output(), documented("proof") + documented("up"));
    worker.input(documented("down"));
    EXPECT_EQ(worker.received, "weights down");
}

TEST(WireFormat, TheLeaderMatchesAnIndependentNoise) {
    const TestKeys keys;
    FixedEntropy entropy('L');
    TestEnd leader({.role = Role::leader, .key = &keys.fleet, .entropy = &entropy});
    leader.message = "weights down";
    leader.input(documented("greeting"));
    EXPECT_EQ(leader.output(), documented("answer"));
    EXPECT_FALSE(leader.is_open);
    leader.input(documented("proof") + documented("up"));
    EXPECT_EQ(leader.received, "weights up");
    EXPECT_EQ(leader.output(), documented("down"));
}

TEST(WireFormat, AFrameSurvivesWhateverCameBeforeIt) {
    std::array<std::byte, link::max_framed_packet_bytes> buffer{};
    link::FrameReader reader(buffer);
    Random random(1);
    for (std::size_t size = 1; size <= buffer.size(); ++size) {
        for (const std::string& packet :
             {random_text(size, size), std::string(size, '\0'), std::string(size, '\xF5')}) {
            const std::string line = random_text(random.below(400), random.next()) +
                                     framed(packet).substr(0, random.below(20)) + framed(packet);
            std::string last;
            for (Bytes rest = bytes_of(line); !rest.empty();) {
                last = text_of(reader.read(rest).packet);
            }
            ASSERT_EQ(last, packet);
        }
    }
}

TEST(WireFormat, TextBetweenFramesIsPassedOn) {
    TestEnd end({.medium = Medium::serial_line()});
    end.input("boot\n" + framed("abc") + "loss 0.5\n" + framed("def") + framed("ghi") + "end");
    EXPECT_EQ(end.strays, "boot\nloss 0.5\nend");
}

}  // namespace
}  // namespace fedling::test
