#include <cmath>
#include <cstdlib>
#include <filesystem>

#include <gmock/gmock.h>

#include <fedling/job/job_data.hpp>
#include <fedling/quantize/fixed_model.hpp>
#include <fedling/runtime/train.hpp>

#include "c_api/fixed_layers.hpp"
#include "helpers/program.hpp"
#include "helpers/random_models.hpp"
#include "helpers/refusal.hpp"

namespace fedling::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

constexpr const char* digits_job = FEDLING_SOURCE_DIR "/examples/jobs/digits.json";

FixedModel random_fixed_model(const JobModel& layers, int bits) {
    Random random(bits);
    const Model model(random_model(layers, random));
    return quantize(model, random_rows(layers, 40, random), {.bits = bits});
}

/// One sum of 8-bit values, with an input whose zero is -128.
struct OneSum {
    std::int8_t weights[2]{127, -3};
    fedling_fixed_channel channel{.bias = 0, .multiplier = 1, .shift = 1};
    fedling_fixed_input input{.offset = 0, .multiplier = 1, .exponent = 24};
    fedling_fixed_layer layer{FEDLING_FIXED_DENSE,
                              16,
                              {1, 1, 2},
                              {1, 1, 1},
                              {1, 1},
                              {1, 1},
                              {0, 0},
                              -128,
                              0,
                              -128,
                              weights,
                              &channel};
    fedling_fixed_model model{
        .bits = 8, .inputs = &input, .input_count = 1, .layers = &layer, .layer_count = 1};

    [[nodiscard]] int output_for(std::array<std::int32_t, 2> features) const {
        std::uint64_t memory = 0;
        std::int16_t output = 0;
        EXPECT_EQ(fedling_fixed_predict(&model, features.data(), 2, &output, 1, &memory, 3),
                  FEDLING_OK);
        return output;
    }
};

TEST(Fixed, RoundsHalvesUpAndSaturates) {
    OneSum sum;
    EXPECT_EQ(sum.output_for({-127, -128}), 64);  // 127 / 2
    EXPECT_EQ(sum.output_for({-128, -127}), -1);  // -3 / 2
    EXPECT_EQ(sum.output_for({127, -128}), 127);
    EXPECT_EQ(sum.output_for({INT32_MIN, INT32_MAX}), -128);
    sum.layer.lowest = 0;
    EXPECT_EQ(sum.output_for({-128, -127}), 0);
}

TEST(Fixed, TheProvenWidthIsTheLeastThatHolds) {
    OneSum sum;
    sum.channel.bias = 32767 - 127 * 255;
    EXPECT_EQ(fedling_fixed_check(&sum.model), FEDLING_OK);
    ++sum.channel.bias;
    EXPECT_EQ(fedling_fixed_check(&sum.model), FEDLING_BAD_MODEL);
    sum.channel.bias = -32768 + 3 * 255;
    EXPECT_EQ(fedling_fixed_check(&sum.model), FEDLING_OK);
    --sum.channel.bias;
    EXPECT_EQ(fedling_fixed_check(&sum.model), FEDLING_BAD_MODEL);
}

TEST(Fixed, TheCheckRefusesWhatCouldOverflowOrOverrun) {
    void (*const faults[])(OneSum&){
        [](OneSum& sum) { sum.model.bits = 17; },
        [](OneSum& sum) { sum.model.bits = 7, sum.layer.input_zero = sum.layer.lowest = 0; },
        [](OneSum& sum) { sum.layer.sum_bits = 33; },
        [](OneSum& sum) { sum.channel.shift = 0; },
        [](OneSum& sum) { sum.layer.output[1] = 2; },
        [](OneSum& sum) { sum.layer.padding[0] = 1; },
        [](OneSum& sum) { sum.layer.weights = nullptr; },
        [](OneSum& sum) { sum.model.input_count = 3; },
    };
    for (const auto& fault : faults) {
        OneSum sum;
        fault(sum);
        EXPECT_EQ(fedling_fixed_check(&sum.model), FEDLING_BAD_MODEL) << &fault - faults;
    }
}

TEST(Fixed, AFloatGivesTheInputThatItsValueDoes) {
    const FixedModel model = random_fixed_model(convolutional_models()[0], 12);
    const fixed::Range range(12);
    const FixedLayer& first = model.parts().layers[0];
    const Scaling scaling = model.parts().schema.feature_scalings[0];
    for (const float raw : {0.0F, -0.0F, 1e-42F, 0.3F, -2.71F, 3.0F, -5.0F, 1e9F, -3e38F, 3e38F}) {
        const double steps = (1.0 * raw - scaling.offset) * scaling.factor / first.input_scale;
        const double wanted =
            std::clamp(std::round(steps) + first.form.input_zero, -2048.0, 2047.0);
        EXPECT_EQ(fixed::input_of(model.view(), 0, raw), wanted) << raw;
        if (raw != std::floor(raw) || std::abs(raw) > 2e9F) continue;
        EXPECT_EQ(fixed::input_of(model.parts().inputs[0], range, static_cast<int>(raw), 0),
                  wanted);
    }
    EXPECT_FALSE(fixed::input_of(model.view(), 0, NAN));
    EXPECT_FALSE(fixed::input_of(model.view(), 0, INFINITY));
}

TEST(Fixed, EachBitBringsEveryLayerNearerToFloat) {
    for (const JobModel& layers : convolutional_models()) {
        Random random(1);
        const Model model(random_model(layers, random));
        const Dataset rows = random_rows(layers, 50, random);
        const Predictions expected = model.predict(rows);
        for (int bits = 2; bits <= 16; ++bits) {
            // The model's constructor has checked every range and every accumulator.
            const Predictions found = quantize(model, rows, {.bits = bits}).predict(rows);
            EXPECT_THAT(found.values,
                        Pointwise(FloatNear(std::ldexp(24.0F, -bits)), expected.values))
                << describe(layers) << " at " << bits;
        }
    }
}

TEST(Fixed, FoldsABatchNormOnlyWhereThatIsExact) {
    const auto types_of = [](const JobModel& layers) {
        const FixedModel model = random_fixed_model(layers, 8);
        std::vector<int> types;
        for (const FixedLayer& layer : model.parts().layers) types.push_back(layer.form.type);
        return types;
    };
    EXPECT_THAT(types_of(convolutional_models()[0]),
                ElementsAre(FEDLING_FIXED_CONV, FEDLING_FIXED_MAX_POOL, FEDLING_FIXED_CONV,
                            FEDLING_FIXED_SCALE, FEDLING_FIXED_AVERAGE_POOL, FEDLING_FIXED_DENSE,
                            FEDLING_FIXED_TABLE, FEDLING_FIXED_DENSE));
    EXPECT_THAT(types_of(convolutional_models()[2]),
                ElementsAre(FEDLING_FIXED_MAX_POOL, FEDLING_FIXED_CONV, FEDLING_FIXED_SCALE,
                            FEDLING_FIXED_DENSE));
}

TEST(Fixed, RefusesByNameWhatHasNoFixedPointForm) {
    const std::pair<JobModel, const char*> cases[]{
        {{{4, 2}, {conv1d(2, 1), lstm(2)}}, "model.layers[1]: lstm has no"},
        {{{4}, {embedding(5, 2)}}, "model.layers[0]: embedding has no"},
        {{{4}, {dense(3, Activation::softmax), dense(1)}}, "softmax before the last"},
        {{{4}, {dense(3, Activation::softmax)}}, "a regression's softmax"}};
    for (const auto& one : cases) {
        EXPECT_THAT(refusal([&] { return random_fixed_model(one.first, 8); }),
                    HasSubstr(one.second));
    }
}

TEST(Fixed, FineTuningRecoversWhatFewBitsLose) {
    const Job job = load_job(digits_job, {"training.epochs=5"});
    const Split data = load_data(job);
    const TrainResult trained = train(job, data, {.threads = 1});
    const auto accuracy = [&](int bits, std::uint32_t epochs) {
        QuantizeOptions options{.bits = bits};
        options.fine_tuning.epochs = epochs;
        return *quantize(trained.model, data.train, options).evaluate(data.test).accuracy;
    };
    EXPECT_NEAR(accuracy(8, 0), *trained.test->accuracy, 0.01);
    const auto agreement = [&](int bits) {
        return *quantize(trained.model, data.train, {.bits = bits})
                    .compare(trained.model, data.train)
                    .accuracy;
    };
    EXPECT_GT(agreement(12), 0.995);
    EXPECT_LT(agreement(2), 0.95);
    EXPECT_GT(accuracy(2, 4), accuracy(2, 0) + 0.05);
}

TEST(Fixed, FineTuningReachesThroughEveryLayer) {
    for (const JobModel& layers : convolutional_models()) {
        Random random(2);
        ModelFile contents = random_model(layers, random);
        const std::vector<float> features = uniform_values(64 * layers.input.values(), random, 4);
        const Dataset rows =
            make_dataset(64, features, Model(contents).predict(make_dataset(64, features)).values);
        for (float& parameter : contents.parameters) parameter *= 1.2F;
        QuantizeOptions options{.bits = 12};
        const FixedModel before = quantize(Model(contents), rows, options);
        options.fine_tuning.epochs = 20;
        const FixedModel after = quantize(Model(contents), rows, options);
        EXPECT_LT(*after.evaluate(rows).rmse, 0.8 * *before.evaluate(rows).rmse)
            << describe(layers);
        const auto learns = [](const FixedLayer& layer) {
            return layer.form.type <= FEDLING_FIXED_DENSE;
        };
        EXPECT_NE(std::ranges::find_if(before.parts().layers, learns)->weights,
                  std::ranges::find_if(after.parts().layers, learns)->weights);
    }
}

TEST(Fixed, KmnistAtSevenBitsIsWithinThreeTenthsOfAPointOfFloat) {
    const std::filesystem::path path = FEDLING_SHARED_DIR "/jobs/kmnist.json";
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "needs " << path;
#ifndef NDEBUG
    GTEST_SKIP() << "needs an optimised build";
#endif
    const Job job = load_job(path);
    const Split data = load_data(job);
    const TrainResult trained = train(job, data, {.threads = 1});
    const FixedModel model = quantize(trained.model, data.train, {.bits = 7});
    EXPECT_NEAR(*model.evaluate(data.test).accuracy, *trained.test->accuracy, 0.003);
}

TEST(ExportFixed, FindsTheRunsRowsAndReplacesOnlyItsOwnFiles) {
    const TempDir folder;
    const std::string run = folder / "run";
    const std::string out = folder / "fpga";
    ASSERT_EQ(run_program({"train", digits_job, "--set", "training.epochs=1", "--out", run}).status,
              0);
    std::filesystem::create_directory(out);
    folder.write("fpga/notes.txt", "mine");
    for (const char* name :
         {"fpga/layer4_input.mem", "fpga/layer1_weights.coe", "fpga/layer0_input.mem",
          "fpga/layer2_input.mem", "fpga/layer3_input.mem"}) {
        folder.write(name, "of a longer model");
    }
    const Outcome outcome =
        run_program({"export", run, "--format", "mem", "--bits", "7", "--out", out, "--overwrite"});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.output, HasSubstr("at 7 bits"));
    EXPECT_EQ(folder.read("fpga/notes.txt"), "mine");
    EXPECT_FALSE(folder.has("fpga/layer4_input.mem") || folder.has("fpga/layer1_weights.coe"));
    EXPECT_THAT(folder.read("fpga/manifest.json"), HasSubstr(R"("omitted_activation": "softmax")"));
    const std::string words = folder.read("fpga/layer0_weights.mem");
    EXPECT_THAT(words, testing::MatchesRegex("([0-7][0-9a-f]\n){144}"));
    std::string listed = folder.read("fpga/layer0_weights.coe");
    std::erase_if(listed, [](char letter) { return letter == ',' || letter == ';'; });
    EXPECT_EQ(listed, "memory_initialization_radix=16\nmemory_initialization_vector=\n" + words);

    const std::string alone =
        folder.write("alone.safetensors", folder.read("run/model.safetensors"));
    const std::string fresh = folder / "fresh";
    const std::pair<std::vector<std::string>, const char*> cases[]{
        {{run, "--format", "mem", "--bits", "7", "--out", out}, "--overwrite"},
        {{run, "--format", "mem", "--out", fresh}, "add --bits"},
        {{run, "--format", "mem", "--bits", "17", "--out", fresh}, "--bits"},
        {{run, "--format", "onnx", "--bits", "8", "--out", fresh}, "does not apply"},
        {{alone, "--format", "mem", "--bits", "7", "--out", fresh}, "with --data"},
        {{run, "--format", "mem", "--bits", "7", "--out", fresh, "--set", "training.batch_size=8"},
         "add --epochs"}};
    for (auto [arguments, message] : cases) {
        arguments.insert(arguments.begin(), "export");
        const Outcome refused = run_program(arguments);
        EXPECT_EQ(refused.status, 2) << message;
        EXPECT_THAT(refused.errors, HasSubstr(message));
    }
    EXPECT_FALSE(folder.has("fresh"));
}

Outcome simulate_in_icarus(const TempDir& folder) {
    constexpr const char* script = R"(cd "$0" && iverilog -g2012 -I . -o bench "$1" && vvp bench)";
    return Program("/bin/sh",
                   {"-c", script, folder / "", FEDLING_SOURCE_DIR "/examples/verilog/bench.v"})
        .wait();
}

TEST(Verilog, ReproducesEveryLayerBitForBit) {
    if (Program("/bin/sh", {"-c", "command -v iverilog"}).wait().status != 0) {
        ASSERT_EQ(std::getenv("CI"), nullptr) << "Icarus Verilog is missing";
        GTEST_SKIP() << "needs iverilog; run scripts/packages test";
    }
    const TempDir folder;
    for (const JobModel& layers : convolutional_models()) {
        for (const int bits : {2, 7, 8, 11, 16}) {
            const FixedModel model = random_fixed_model(layers, bits);
            save_memory_files(model, folder / "");
            const Outcome outcome = simulate_in_icarus(folder);
            EXPECT_EQ(outcome.status, 0) << bits << " bits: " << outcome.output << outcome.errors;
            EXPECT_EQ(std::ranges::count(outcome.output, '\n'), model.parts().layers.size());
        }
    }
    std::string weights = folder.read("layer0_weights.mem");
    weights[1] = weights[1] == '0' ? '1' : '0';
    folder.write("layer0_weights.mem", weights);
    const Outcome outcome = simulate_in_icarus(folder);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.output, HasSubstr("layer0: output"));
}

}  // namespace
}  // namespace fedling::test
