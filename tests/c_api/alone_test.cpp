// Predicting and training on one device, and what earlier releases exported or stored.

#include <cmath>

#include <gmock/gmock.h>

#include <fedling/quantize/fixed_model.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/support/files.hpp>

#include "c_api/rig.hpp"

namespace fedling::test {
namespace {

#include "c_api/fixtures/version1.inc"
#include "c_api/fixtures/version1_fixed.inc"

using testing::FloatNear;
using testing::Pointwise;

constexpr const char* fixtures = FEDLING_SOURCE_DIR "/tests/c_api/fixtures/";

struct Ready {
    explicit Ready(const fedling_model& model) : memory(fedling_predictor_bytes(&model)) {
        EXPECT_EQ(fedling_predictor_init(&predictor, &model, memory.data(), memory.size() - 1),
                  FEDLING_OUT_OF_MEMORY);
        EXPECT_EQ(fedling_predictor_init(&predictor, &model, memory.data(), memory.size()),
                  FEDLING_OK);
    }

    [[nodiscard]] std::array<float, 2> outputs_for(const std::array<float, 3>& features) const {
        std::array<float, 2> outputs{};
        EXPECT_EQ(fedling_predict(predictor, features.data(), 3, outputs.data(), 2), FEDLING_OK);
        return outputs;
    }

    Block memory;
    fedling_predictor* predictor = nullptr;
};

/// What the outputs of a model of the rooms stand for.
std::vector<float> fixed_outputs(const fedling_fixed_model& model, const float* features) {
    Block memory(fedling_fixed_bytes(&model));
    std::int16_t outputs[2]{};
    const auto predict = [&](std::uint32_t feature_count, std::size_t bytes) {
        return fedling_fixed_predict_floats(&model, features, feature_count, outputs, 2,
                                            memory.data(), bytes);
    };
    EXPECT_EQ(fedling_fixed_check(&model), FEDLING_OK);
    EXPECT_EQ(predict(2, memory.size()), FEDLING_DATA_MISMATCH);
    EXPECT_EQ(predict(3, memory.size() - 1), FEDLING_OUT_OF_MEMORY);
    EXPECT_EQ(predict(3, memory.size()), FEDLING_OK);
    return {model.offsets[0] + model.steps[0] * static_cast<float>(outputs[0]),
            model.offsets[1] + model.steps[1] * static_cast<float>(outputs[1])};
}

TEST(CFixed, AnExportedModelPredictsAsOnThePc) {
    const Model model = Model::load(FEDLING_EXPORTED_RUN);
    const Dataset data = model.read({std::string(fixtures) + "rooms.csv"});
    const Predictions expected = quantize(model, data).predict(data);
    const Predictions in_float = model.predict(data);
    const float few_steps =
        4 * std::max(exported_rooms_fixed->steps[0], exported_rooms_fixed->steps[1]);
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        std::array<float, 3> features{};
        data.read_features(row, features);
        const std::vector<float> found = fixed_outputs(*exported_rooms_fixed, features.data());
        EXPECT_THAT(found, testing::ElementsAreArray(expected[row]));
        EXPECT_THAT(found, Pointwise(FloatNear(few_steps),
                                     std::vector(in_float[row].begin(), in_float[row].end())));
    }
}

TEST(CFixed, AHeaderOfVersionOneStillPredicts) {
    const float features[]{926.9F, 0.695F, 22.91F};
    const std::vector in_float{97.065F, 129.76F};
    EXPECT_THAT(fixed_outputs(old_fixed, features), Pointwise(FloatNear(0.4F), in_float));
    const float gaps[]{NAN, NAN, NAN};
    const float means[]{997.9400F, 0.0587F, 14.8850F};
    EXPECT_THAT(fixed_outputs(old_fixed, gaps),
                testing::ContainerEq(fixed_outputs(old_fixed, means)));
}

TEST(CPredictor, AnExportedModelPredictsAsOnThePc) {
    const Model model = Model::load(FEDLING_EXPORTED_RUN);
    EXPECT_THAT(parameters_of(*exported_rooms_model),
                testing::ElementsAreArray(model.parameters()));
    const Dataset data = model.read({std::string(fixtures) + "rooms.csv"});
    const Predictions expected = model.predict(data);
    const Ready ready(*exported_rooms_model);
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        std::array<float, 3> features{};
        data.read_features(row, features);
        EXPECT_THAT(ready.outputs_for(features), Pointwise(FloatNear(1e-3F), expected[row]));
    }
}

TEST(CPredictor, RefusesRowsThatDoNotSuit) {
    const Ready ready(*exported_rooms_model);
    const std::array features{1.0F, INFINITY, 3.0F};
    std::array<float, 2> outputs{};
    fedling_score score;
    EXPECT_EQ(fedling_predict(ready.predictor, features.data(), 3, outputs.data(), 2),
              FEDLING_BAD_DATA);
    EXPECT_EQ(fedling_predict(ready.predictor, features.data(), 3, outputs.data(), 1),
              FEDLING_DATA_MISMATCH);
    EXPECT_EQ(
        fedling_evaluate(ready.predictor, exported_digits_0, FEDLING_MEAN_SQUARED_ERROR, &score),
        FEDLING_DATA_MISMATCH);
    EXPECT_EQ(fedling_evaluate(ready.predictor, exported_rooms_0, FEDLING_CROSS_ENTROPY, &score),
              FEDLING_BAD_SETTINGS);
}

TEST(CExport, NamesStayText) {
    EXPECT_THAT(std::vector<std::string>(exported_rooms_0->columns, exported_rooms_0->columns + 3),
                testing::ElementsAre(R"(say "hi" */ \)", "what?\?/", "größe"));
}

class CTrainer : public testing::Test {
protected:
    /// Returns the status of the last slice.
    fedling_status train(const fedling_data& rows, std::uint32_t slice = UINT32_MAX) {
        training.batch_size = 1;
        const std::size_t bytes = fedling_trainer_bytes(&model, &training, &rows);
        memory = Block(bytes == 0 ? 4096 : bytes);
        fedling_status status = fedling_trainer_init(&trainer, &model, &training, &rows, 3,
                                                     memory.data(), memory.size());
        for (int epoch = 0; epoch < 300 && status == FEDLING_OK; ++epoch) {
            while ((status = fedling_train(trainer, slice)) == FEDLING_BUSY) continue;
        }
        return status;
    }

    static constexpr fedling_layer layers[]{FEDLING_DENSE(8, FEDLING_TANH),
                                            FEDLING_DENSE(2, FEDLING_SOFTMAX)};
    static constexpr const char* classes[]{"same", "different"};
    std::array<float, 8> floats{0, 0, 0, 1, 1, 0, 1, 1};
    std::array<std::uint16_t, 4> labels{0, 1, 1, 0};
    fedling_data data{.rows = 4,
                      .features = 2,
                      .class_count = 2,
                      .classes = classes,
                      .floats = floats.data(),
                      .labels = labels.data()};
    fedling_model model{.input = {2}, .layers = layers, .layer_count = 2};
    fedling_training training = fedling_default_training();
    Block memory;
    fedling_trainer* trainer = nullptr;
};

TEST_F(CTrainer, LearnsAlikeFromFloatsInPlaceAndFromBytesInSlices) {
    training.learning_rate = 0.1F;
    ASSERT_EQ(train(data), FEDLING_OK);
    const fedling_model trained = fedling_trainer_model(trainer);
    fedling_score score{};
    EXPECT_EQ(fedling_evaluate(Ready(trained).predictor, &data, training.loss, &score), FEDLING_OK);
    EXPECT_EQ(score.correct, 4U);
    EXPECT_LT(fedling_trainer_score(trainer).loss, 0.05F);

    const std::vector<float> from_floats = parameters_of(trained);
    const std::size_t in_place_bytes = memory.size();
    const std::array<std::uint8_t, 8> bytes{0, 0, 0, 1, 1, 0, 1, 1};
    data.floats = nullptr;
    data.bytes = bytes.data();
    ASSERT_EQ(train(data, 1), FEDLING_OK);
    EXPECT_EQ(parameters_of(fedling_trainer_model(trainer)), from_floats);
    EXPECT_GT(memory.size(), in_place_bytes);
}

TEST_F(CTrainer, SaysWhatIsWrong) {
    labels[2] = 2;
    EXPECT_EQ(train(data), FEDLING_BAD_DATA);
    labels[2] = 1;
    floats[5] = NAN;
    EXPECT_EQ(train(data), FEDLING_BAD_DATA);
    floats[5] = 0;
    training.learning_rate = 3e38F;
    EXPECT_EQ(train(data), FEDLING_DIVERGED);
    EXPECT_EQ(train(*exported_rooms_0), FEDLING_DATA_MISMATCH);
    training.learning_rate = -1;
    EXPECT_EQ(train(data), FEDLING_BAD_SETTINGS);
    model.layer_count = 0;
    EXPECT_EQ(train(data), FEDLING_BAD_MODEL);
}

TEST(CVersion1, ExportedHeadersStillWork) {
    EXPECT_THAT(Ready(old_model).outputs_for({1000, 0, 15}),
                Pointwise(FloatNear(3), std::array{100.0F, 155.0F}));
    Fleet fleet(old_job);
    fleet.job.federation.workers = 1;
    fleet.head.key = old_key;
    ASSERT_EQ(fleet.start_leader(&old_rows), FEDLING_OK);
    fleet.run();
    EXPECT_EQ(fleet.status, FEDLING_OK);
}

TEST(CVersion1, StorageStillOpensAndANewerOneIsRefused) {
    Flash flash;
    const std::string slot = read_file(std::string(fixtures) + "version1.slot", Flash::slot_bytes);
    std::memcpy(flash.bytes.data(), slot.data(), slot.size());
    fedling_model model;
    std::uint32_t round = 0;
    ASSERT_EQ(fedling_stored_model(&flash.storage, &model, &round), FEDLING_OK);
    EXPECT_EQ(round, 3U);
    EXPECT_THAT(Ready(model).outputs_for({1000, 0, 15}),
                Pointwise(FloatNear(5), std::array{100.0F, 155.0F}));

    flash.bytes[4] = 2;
    EXPECT_EQ(fedling_stored_model(&flash.storage, &model, &round), FEDLING_NO_MODEL);
    const auto body_bytes = ByteReader(bytes_of(slot).subspan(12)).read<std::uint32_t>();
    const std::uint64_t sealed =
        digest(bytes_of(slot).subspan(32, body_bytes), std::uint64_t{2} << 32 | flash.bytes[8]);
    std::memcpy(&flash.bytes[16], &sealed, sizeof sealed);
    EXPECT_EQ(fedling_stored_model(&flash.storage, &model, &round), FEDLING_NEWER_FORMAT);
}

}  // namespace
}  // namespace fedling::test
