#include <algorithm>
#include <set>
#include <utility>

#include <gtest/gtest.h>

#include <fedling/spec/digest.hpp>
#include <fedling/spec/random.hpp>

#include "federation/rig.hpp"
#include "helpers/documented.hpp"
#include "runtime/schema_bytes.hpp"

namespace fedling::rig {
namespace {

std::string documented(const std::string& name) {
    return test::documented_bytes("protocol.md", name);
}

template <typename Message>
void expect_vector(const std::string& name, const Message& message) {
    const std::string expected = documented(name);
    EXPECT_EQ(text_of(framed(message)), expected) << name;

    const std::string payload = expected.substr(message_header_bytes);
    for (const std::string& later_fields : {std::string(), std::string("more")}) {
        const auto parsed = message::parse<Message>(bytes_of(payload + later_fields));
        EXPECT_EQ(text_of(framed(parsed.value())), expected) << name;
    }
    EXPECT_FALSE(message::parse<Message>(bytes_of(payload).first(payload.size() - 1))) << name;
}

TEST(Messages, MatchTheVectors) {
    constexpr std::uint64_t agreement = 0xA1A2A3A4A5A6A7A9;
    constexpr std::uint64_t task = 0xB1B2B3B4B5B6B7B9;
    expect_vector("hello", message::Hello{1,
                                          {"uno"},
                                          16'384,
                                          agreement,
                                          48,
                                          task,
                                          1000,
                                          CodecType::compact,
                                          true,
                                          0xD1D2D3D4D5D6D7D9});
    expect_vector("goodbye", message::Goodbye{.reason = Parting::unknown_class, .label = {"owl"}});
    expect_vector("heartbeat", message::Heartbeat{task, 1048});
    expect_vector("job", message::Job{.seed = 1,
                                      .input = {8, 8, 1},
                                      .layers = 2,
                                      .split = {1, CodecType::int8},
                                      .codec = {CodecType::compact, 2},
                                      .needs_moments = true,
                                      .recipe_bytes = 200});
    expect_vector("layer", message::Layer{conv2d(6, 3, Activation::relu)});
    expect_vector("summary", message::Summary{132});
    expect_vector("schema", message::Schema{agreement, 60});
    expect_vector("task",
                  message::Task{task, 3, 10, false, true, 1000, 1, CodecType::compact, true, 2});
    expect_vector("update",
                  message::Update{message::Update::Form::weights, agreement, task, 3,
                                  0xC1C2C3C4C5C6C7C8, 0, 48, 40, 0.5F, CodecType::compact});
    expect_vector("proceed", message::Proceed{task, 512});
    expect_vector("dismiss", message::Dismiss{task, Rejection::not_finite});
    expect_vector("score", message::Score{task, 12, 9, 0.5F, 0});
    expect_vector("rows", message::Rows{48});
    expect_vector("batch", message::Batch{task, 1, 64, 32, 0.5F, 128});
    expect_vector("gradient", message::Gradient{task, 1, 64, 0.25F, 128, 30, 2});
    EXPECT_EQ(text_of(framed(message::Fallback{})), documented("fallback"));

    const std::array<float, 2> weights{1, -2.5F};
    EXPECT_EQ(text_of(framed_body(std::as_bytes(std::span(weights)))), documented("weights"));
}

TEST(Messages, DocumentsMatchTheVectors) {
    const ByteVector summary = summary_bytes(48, {"no", "yes"}, {"x"}, {{48, 2, 12}});
    EXPECT_EQ(text_of(summary), documented("summary-body"));

    const std::array<Scaling, 1> scalings{{{2, 2}}};
    const SchemaView schema{.layout = parse_summary(summary)->layout,
                            .feature_scalings = PackedArray<Scaling>(std::span(scalings))};
    EXPECT_EQ(text_of(written_by([&](ByteWriter& writer) { encode(writer, schema); })),
              documented("schema-body"));
}

/// Has runs of what looks like filler.
ByteVector draw_body(Random& random) {
    ByteVector body(1 + random.below(random.below(2) == 0 ? 3000 : 200'000));
    for (std::size_t index = 0; index < body.size();) {
        const std::size_t run = std::min<std::size_t>(1 + random.below(1500), body.size() - index);
        std::memset(&body[index], static_cast<int>(0xFD + random.below(3)), run);
        index += run;
    }
    return body;
}

/// Ends the body or, once the stream is `withdraw_at` long, withdraws it and says goodbye.
ByteVector stream_of(Bytes body, std::size_t withdraw_at, Random& random) {
    MessageWriter writer;
    writer.send_data(body);
    ByteVector stream;
    bool withdrawn = false;
    bool closed = false;
    const auto close = [&] {
        if (!closed) withdrawn ? writer.send(message::Goodbye{}) : writer.send(message::End{});
        return !std::exchange(closed, true);
    };
    while (!closed || !writer.idle()) {
        withdrawn = stream.size() >= withdraw_at;
        if (withdrawn) writer.withdraw_data();
        ByteVector buffer(1 + random.below(2000));
        Bytes sent = random.below(4) == 0 ? Bytes() : writer.output_in_place();
        sent = at_most(sent, 4 * buffer.size());
        writer.skip(sent.size());
        if (sent.empty()) sent = std::span(buffer).first(writer.transmit(buffer, close));
        stream.insert(stream.end(), sent.begin(), sent.end());
    }
    return stream;
}

TEST(MessageStream, GivesABodyAndNeverItsFillerHoweverTheBytesAreMoved) {
    std::size_t landed = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        Random random(seed);
        const ByteVector body = draw_body(random);
        const ByteVector stream =
            stream_of(body, random.below(2 * static_cast<std::uint32_t>(body.size())), random);
        MessageReader reader;
        ByteVector copy(body.size());
        MutableBytes rest = copy;
        MessageType last{};
        for (Bytes unread = stream; !unread.empty();) {
            ByteVector buffer(1 + random.below(3000));
            MutableBytes room = at_most(reader.input_in_place(rest), buffer.size());
            room = at_most(room.empty() ? MutableBytes(buffer) : room, unread.size());
            put(unread.first(room.size()), room);
            unread = unread.subspan(room.size());
            for (Bytes input = room; const auto piece = reader.next(input);) {
                last = piece->type;
                if (last != MessageType::data) continue;
                ASSERT_LE(piece->payload.size(), rest.size()) << seed;
                if (piece->payload.data() == rest.data()) landed += piece->payload.size();
                put(piece->payload, rest);
                rest = rest.subspan(piece->payload.size());
            }
        }
        EXPECT_TRUE(last == MessageType::goodbye || (last == MessageType::end && rest.empty()));
        EXPECT_TRUE(
            text_of(body).starts_with(text_of(Bytes(copy).first(copy.size() - rest.size()))))
            << seed;
    }
    EXPECT_GT(landed, 100'000U);
}

TEST(MessageStream, CountsTheLengthOfLongDataInKibibytes) {
    const ByteVector body(70'000);
    MessageWriter writer;
    writer.send_data(body);
    EXPECT_EQ(text_of(writer.output_in_place()), documented("long-data"));
    writer.skip(message_header_bytes);
    EXPECT_EQ(writer.output_in_place().data(), body.data());
    EXPECT_EQ(writer.output_in_place().size(), 68U << 10);
}

TEST(Digest, DependsOnEveryBitAndOnTheLength) {
    ByteVector bytes(75);
    std::set<std::uint64_t> digests;
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
        digests.insert(digest(std::span(bytes).first(size)));
    }
    for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
        bytes[bit / 8] = std::byte{1} << bit % 8;
        digests.insert(digest(bytes));
        bytes[bit / 8] = {};
    }
    EXPECT_EQ(digests.size(), 9 * bytes.size() + 1);
}

}  // namespace
}  // namespace fedling::rig
