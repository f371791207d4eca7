#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <fedling/spec/binary.hpp>
#include <fedling/spec/class_order.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/spec/scaling.hpp>

namespace fedling {
namespace {

using Code = ModelFault::Code;

TEST(Architecture, MeasuresAsKerasDoes) {
    const std::array layers{
        conv2d(4, {3, 2}, Activation::relu, {.stride = 2, .padding = Padding::same}), max_pool2d(2),
        flatten(), dense(3)};
    EXPECT_EQ(measure(layers[0], {9, 12, 2})->output, Shape(5, 6, 4));
    const ModelSizes sizes = *measure({{9, 12, 2}, layers});
    EXPECT_EQ(sizes.output, Shape(3));
    EXPECT_EQ(sizes.parameters, (3 * 2 * 2 * 4 + 4) + (2 * 3 * 4 * 3 + 3));
}

TEST(Architecture, NamesTheFaultAndItsLayer) {
    struct Case {
        Shape input;
        std::vector<Layer> layers;
        Code code;
        std::uint32_t layer;
    };
    const std::vector<Case> cases{
        {{4, 0}, {dense(1)}, Code::bad_input_shape, 0},
        {{1U << 16, 1U << 16, 1U << 16}, {dense(1)}, Code::bad_input_shape, 0},
        {{4}, {flatten()}, Code::no_parameters, 0},
        {{4}, {dense(2), dense(0)}, Code::no_units, 1},
        {{4, 4, 1}, {dense(2)}, Code::needs_flat_input, 0},
        {{16}, {dense(2), max_pool2d()}, Code::needs_image_input, 1},
        {{4, 4, 1}, {conv2d(2, 3), conv2d(2, 3)}, Code::window_too_large, 1},
        {{4, 4, 1}, {conv2d(2, 3, Activation::relu, {.stride = 0})}, Code::bad_stride, 0},
        {{4}, {dense(1, Activation::softmax)}, Code::misplaced_softmax, 0},
        {{4}, {dense(2), dropout(1)}, Code::bad_rate, 1},
        {{1U << 20}, {dense(1U << 20)}, Code::too_many_parameters, 0},
    };
    for (const Case& bad : cases) {
        const auto sizes = measure({bad.input, bad.layers});
        ASSERT_FALSE(sizes);
        EXPECT_EQ(sizes.fault().code, bad.code);
        EXPECT_EQ(sizes.fault().layer, bad.layer);
    }
}

template <typename Form>
void expect_round_trip(const Form& original, std::size_t size) {
    std::vector<std::byte> bytes(size);
    ByteWriter writer(bytes);
    encode(writer, original);
    EXPECT_EQ(writer.size(), size);

    Form copy;
    ByteReader whole(bytes);
    decode(whole, copy);
    EXPECT_TRUE(whole.ok() && copy == original);
    ByteReader cut(Bytes(bytes).first(size - 1));
    decode(cut, copy);
    EXPECT_FALSE(cut.ok());
}

TEST(BinaryForm, RoundTripsAtItsStatedSize) {
    expect_round_trip(Shape{3, 5, 7}, shape_bytes);
    expect_round_trip(conv2d(9, {2, 3}, Activation::tanh, {.stride = {4, 5}}), layer_bytes);
    expect_round_trip(TrainingSettings{.optimizer = Optimizer::adam, .weight_decay = 0.25F},
                      training_settings_bytes);
}

TEST(Permutation, VisitsEveryElementOnce) {
    for (const std::uint32_t size : {1, 2, 3, 7, 48, 64, 65, 1000, 60'001}) {
        const Permutation order(size, size);
        std::vector<int> visits(size);
        for (std::uint32_t position = 0; position < size; ++position) ++visits.at(order[position]);
        EXPECT_THAT(visits, testing::Each(1));
        std::vector<std::uint32_t> rest(size - size / 3);
        order.fill(size / 3, rest);
        for (std::uint32_t at = 0; at < rest.size(); ++at)
            ASSERT_EQ(rest[at], order[size / 3 + at]);
    }
}

TEST(Permutation, PutsAnyElementAfterAnyOtherEquallyOften) {
    constexpr std::uint32_t size = 43;
    constexpr std::uint32_t seeds = 43'000;
    std::array<int, size> first{};
    std::array<int, size> gaps{};
    for (std::uint32_t seed = 0; seed < seeds; ++seed) {
        const Permutation order(size, seed);
        ++first.at(order[0]);
        ++gaps.at((order[1] + size - order[0]) % size);
    }
    const auto near_even = testing::AllOf(testing::Gt(800), testing::Lt(1250));
    EXPECT_THAT(first, testing::Each(near_even));
    EXPECT_THAT(std::vector(gaps.begin() + 1, gaps.end()), testing::Each(near_even));
}

TEST(Moments, PooledPartsMatchTheWhole) {
    Random random(1);
    Moments whole;
    std::array<Moments, 3> parts;
    for (int row = 0; row < 999; ++row) {
        const double value = 1e6 + random.uniform();
        whole.add(value);
        parts.at(random.below(3)).add(value);
    }
    Moments pooled;
    for (const Moments& part : parts) pooled.merge(part);
    EXPECT_NEAR(pooled.mean, whole.mean, 1e-8);
    EXPECT_NEAR(pooled.m2, whole.m2, 1e-6);
    EXPECT_NEAR(pooled.standardization().factor, 3.46, 0.15);
}

TEST(Moments, AConstantColumnIsOnlyCentred) {
    Moments moments;
    for (int row = 0; row < 10; ++row) moments.add(0.1F);
    EXPECT_EQ(moments.standardization(), (Scaling{0.1F, 1}));
}

TEST(ClassOrder, PutsNumbersFirstAndByValue) {
    std::vector<std::string> names{"cat", "10", "Dog", "2", "-1", "1x"};
    std::sort(names.begin(), names.end(), class_precedes);
    EXPECT_THAT(names, testing::ElementsAre("-1", "2", "10", "1x", "Dog", "cat"));
}

}  // namespace
}  // namespace fedling
