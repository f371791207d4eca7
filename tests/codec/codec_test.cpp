#include <cmath>
#include <limits>

#include <gtest/gtest.h>

#include <fedling/codec/weights.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/spec/random.hpp>

#include "codec/whole_delta.hpp"
#include "helpers/documented.hpp"

namespace fedling::test {
namespace {

using Floats = std::vector<float>;

std::uint16_t half_of(float value) {
    std::array<std::byte, half_bytes> bytes{};
    return ByteReader(encode_halves({&value, 1}, bytes)).read<std::uint16_t>();
}

/// Most are small and a few are large, as with real changes.
Floats draw(std::size_t count, float scale, Random& random) {
    Floats values(count);
    for (float& value : values) {
        value = scale * (random.uniform() - 0.5F) * (random.below(20) == 0 ? 10.0F : 1.0F);
    }
    return values;
}

TEST(Float16, ReadsEveryNumberAndRoundsTiesToEven) {
    std::vector<std::uint16_t> halves(0x7C01);
    for (std::size_t code = 0; code < halves.size(); ++code) halves[code] = code & 0xFFFF;
    Floats values(halves.size());
    WeightDecoder decoder(CodecType::float16, values);
    for (Bytes rest = std::as_bytes(std::span(halves)); !rest.empty();) {
        const Bytes piece = rest.first(std::min<std::size_t>(7, rest.size()));
        ASSERT_TRUE(decoder.write(piece));
        rest = rest.subspan(piece.size());
    }
    EXPECT_TRUE(decoder.complete());
    EXPECT_FALSE(decoder.write(bytes_of("x")));
    for (int code = 0; code < 0x7C00; ++code) {
        const int exponent = code >> 10;
        const int fraction = (code & 1023) + (exponent > 0 ? 1024 : 0);
        const float unit = std::ldexp(1.0F, std::max(exponent, 1) - 25);
        ASSERT_EQ(values[code], static_cast<float>(fraction) * unit);
        ASSERT_EQ(half_of(-values[code]), code | 0x8000);
        ASSERT_EQ(half_of(values[code] + unit / 2), code + code % 2);
        ASSERT_EQ(half_of(std::nextafter(values[code] + unit / 2, 0.0F)), code);
    }
    EXPECT_TRUE(std::isinf(values.back()));
    EXPECT_EQ(half_of(1e30F), 0x7C00);
    EXPECT_EQ(half_of(std::numeric_limits<float>::quiet_NaN()), 0x7C00);
}

TEST(Delta, CarriesRunningStatisticsExactly) {
    const std::array layers{embedding(5, 3), batch_norm(), lstm(2), batch_norm()};
    const Architecture architecture{4, layers};
    Random random(3);
    const Floats from = draw(measure(architecture)->parameters, 1, random);
    const Floats to = draw(from.size(), 1, random);
    for (const CodecType codec : {CodecType::int8, CodecType::compact}) {
        Floats found = from;
        const auto bytes = whole_delta({.type = codec}, {architecture, from, to});
        ASSERT_TRUE(add_delta(codec, architecture, found, bytes, 3));
        for (std::size_t index = 0; index < to.size(); ++index) {
            const bool is_statistic = (index >= 21 && index < 27) || index >= to.size() - 4;
            EXPECT_EQ(found[index] == to[index], is_statistic) << index;
        }
    }
}

TEST(Delta, LosesOnlyItsResidualAtAnySplitAndRefusesAnyOtherLength) {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const std::vector<Layer> layers{conv2d(1 + random.below(3), 2), flatten(),
                                        dense(1 + random.below(seed % 10 == 0 ? 400 : 9))};
        const Architecture architecture{{2, 2 + random.below(4), 1}, layers};
        const std::size_t count = measure(architecture)->parameters;
        const CodecSettings settings{seed % 3 == 0 ? CodecType::int8 : CodecType::compact,
                                     CodecSettings::finest_step * float(1U << random.below(8))};
        const float scale = std::ldexp(1.0F, 8 - static_cast<int>(random.below(40)));
        const Floats from = draw(count, scale, random);
        const Floats to = seed % 11 == 0 ? from : draw(count, scale, random);
        std::vector<ShortFloat> residual(count);
        auto bytes = whole_delta(settings, {architecture, from, to, {}, residual});
        EXPECT_LE(bytes.size(), max_encoded_bytes(count, settings.type));

        Floats result = from;
        ASSERT_TRUE(add_delta(settings.type, architecture, result, bytes, 1 + random.below(600)));
        for (std::size_t index = 0; index < count; ++index) {
            const auto owed = std::bit_cast<float>(std::uint32_t{residual[index]} << 16);
            ASSERT_NEAR(result[index] + owed, to[index], std::abs(owed) / 256 + scale * 2e-6F);
            if (settings.type == CodecType::int8) {
                ASSERT_LE(std::abs(owed), 10 * scale / 250);
            }
        }
        EXPECT_FALSE(add_delta(settings.type, architecture, result,
                               std::span(bytes).first(bytes.size() - 1)));
        bytes.emplace_back();
        EXPECT_FALSE(add_delta(settings.type, architecture, result, bytes));
    }
}

TEST(Delta, MakesUpForASteadyChangeThatIsTooSmallToSend) {
    const std::vector<Layer> layers{dense(9)};
    const Architecture architecture{Shape(10), layers};
    const auto travelled = [&](bool with_feedback) {
        Random random(1);
        Floats model(99);
        std::vector<ShortFloat> residual(with_feedback ? model.size() : 0);
        for (int round = 0; round < 100; ++round) {
            Floats to = model;
            for (float& weight : to) weight += (random.uniform() - 0.5F) / 14;
            to.front() = model.front() + 0.01F;
            const auto bytes =
                whole_delta({CodecType::compact, 2}, {architecture, model, to, residual, residual});
            EXPECT_TRUE(add_delta(CodecType::compact, architecture, model, bytes));
        }
        return model.front();
    };
    EXPECT_EQ(travelled(false), 0);
    EXPECT_NEAR(travelled(true), 1, 0.02);
}

TEST(Delta, TurnsAWildWeightIntoOneThatIsOutOfRange) {
    const std::vector<Layer> layers{dense(2)};
    const Architecture architecture{Shape(1), layers};
    for (const CodecType codec : {CodecType::int8, CodecType::compact}) {
        for (const float wild : {3e38F, std::numeric_limits<float>::quiet_NaN()}) {
            Floats model(4);
            const Floats to{wild, 0, 0, 0};
            const auto bytes = whole_delta({codec}, {architecture, model, to});
            ASSERT_TRUE(add_delta(codec, architecture, model, bytes));
            EXPECT_GT(std::abs(model[0]), limits::weight);
        }
    }
}

/// Any platform must get these very bits, or its workers would drift.
TEST(Delta, MatchesTheVectors) {
    const std::vector<Layer> layers{dense(2)};
    const Architecture architecture{Shape(3), layers};
    const Floats from(8, 1);
    const Floats to{1.5F, 0.75F, 1, 1.125F, -1, 1, 1, 1.25F};
    for (const auto& [codec, name] :
         {std::pair(CodecType::int8, "int8"), std::pair(CodecType::compact, "compact")}) {
        const auto bytes = whole_delta({codec, 0.5F}, {architecture, from, to});
        EXPECT_EQ(text_of(bytes), documented_bytes("codecs.md", name + std::string("-delta")));
        Floats result = from;
        EXPECT_TRUE(add_delta(codec, architecture, result, bytes));
        EXPECT_EQ(text_of(std::as_bytes(std::span(result))),
                  documented_bytes("codecs.md", name + std::string("-result")));
    }
}

/// A change to any rule of the context model shows here, and needs a new protocol version.
TEST(Delta, KeepsItsContextModel) {
    std::vector<std::byte> bytes(1 << 16);
    codec::RangeEncoder coder{.output = bytes.data()};
    codec::LevelModel model;
    model.begin_tensor(300);
    Random random(1);
    for (int index = 0; index < 30'000; ++index) {
        const int size = static_cast<int>(random.below(1 + index % 5 * (index / 300 % 4)));
        model.code(coder, (index + index / 900 + (random.below(8) == 0)) % 2 == 0 ? size : -size);
    }
    coder.finish();
    EXPECT_EQ(digest({bytes.data(), coder.output}), 9'687'740'924'071'501'000U);
}

}  // namespace
}  // namespace fedling::test
