#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/c_api/fixed.h>
#include <fedling/runtime/model.hpp>

/// Fixed point (see docs/fixed-point.md):
///
///     const FixedModel fixed = quantize(model, training_rows, {.bits = 7});
///     save_memory_files(fixed, "fpga");
namespace fedling {

/// One step of the integer engine, and what its integers stand for.
struct FixedLayer {
    fedling_fixed_layer form{};  ///< `FixedModel` sets its pointers.
    std::vector<std::int16_t> weights;
    std::vector<fedling_fixed_channel> channels;
    std::uint32_t source = 0;  ///< The first of the float model's layers that it does the work of.
    /// A value stands for `scale * (value - zero)`. A weight's zero is 0.
    double input_scale = 1;
    double output_scale = 1;
    std::vector<double> weight_scales;  ///< One for each channel.
};

struct FixedParts {
    int bits = 0;
    Shape input;
    Schema schema;
    std::vector<fedling_fixed_input> inputs;
    std::vector<FixedLayer> layers;
    /// The model's last softmax or sigmoid. It changes no row's class, so it is left to the reader.
    Activation omitted = Activation::linear;
    /// Inputs to the first layer, to test hardware with.
    std::vector<std::vector<std::int16_t>> test_inputs;
};

/// How a fixed-point model does on rows with known answers: as in `Evaluation`.
struct FixedScore {
    std::optional<double> accuracy;
    std::optional<double> rmse;
};

/// A model in integers. It runs on the engine that boards run, so its results are theirs.
class FixedModel {
public:
    /// Throws InputError unless `fedling_fixed_check` accepts the parts.
    explicit FixedModel(FixedParts parts);
    FixedModel(FixedModel&&) = default;
    FixedModel& operator=(FixedModel&&) = default;

    [[nodiscard]] const FixedParts& parts() const noexcept { return parts_; }
    /// For the C API. It points into this object.
    [[nodiscard]] const fedling_fixed_model& view() const noexcept { return view_; }
    [[nodiscard]] std::uint32_t output_count() const noexcept;

    /// What the outputs stand for: logits, or a regression's targets in their own units. These
    /// throw InputError for data that does not suit the model.
    [[nodiscard]] Predictions predict(const Dataset& data) const;
    [[nodiscard]] FixedScore evaluate(const Dataset& data) const;
    /// The same with the float model's answers taken as right, so the rows need no labels.
    [[nodiscard]] FixedScore compare(const Model& original, const Dataset& data) const;

    /// The outputs of one layer for one sample's inputs to it.
    [[nodiscard]] std::vector<std::int16_t> run_layer(std::size_t index,
                                                      std::span<const std::int16_t> inputs) const;

private:
    void describe_outputs();
    [[nodiscard]] FixedScore score(const Dataset& data, const Predictions* answers) const;
    void predict_each(const Dataset& data, bool with_targets,
                      const std::function<void(const Sample&, const std::int16_t*)>& take) const;

    FixedParts parts_;
    std::vector<std::vector<std::int8_t>> narrow_weights_;
    std::vector<fedling_fixed_layer> layers_;
    std::vector<const char*> classes_;
    std::vector<float> offsets_;
    std::vector<float> steps_;
    fedling_fixed_model view_{};
};

struct QuantizeOptions {
    int bits = 8;  ///< Of weights and of activations: 2 to 16.
    /// Quantisation-aware fine-tuning, if it has any epochs. The loss is always the model's.
    JobTraining fine_tuning{
        .optimizer = Optimizer::adam, .epochs = 0, .schedule = {.type = ScheduleType::cosine}};
    std::function<void(std::uint32_t epoch, double loss)> on_epoch;
};

/// Chooses each layer's scales from `training_rows`, which need labels only for fine-tuning. Throws
/// InputError for a layer that has no fixed-point form, and RunError if fine-tuning diverges.
[[nodiscard]] FixedModel quantize(const Model& model, const Dataset& training_rows,
                                  const QuantizeOptions& options = {});

/// A header that defines one `fedling_fixed_model` called `name`.
[[nodiscard]] std::string c_header(const FixedModel& model, std::string_view name);

/// Writes `$readmemh` and .coe files, test vectors and manifest.json, in place of those of an
/// earlier export to the same directory. Throws RunError.
void save_memory_files(const FixedModel& model, const std::filesystem::path& directory);

}  // namespace fedling
