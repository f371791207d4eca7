#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>
#include <fedling/formats/model_file.hpp>
#include <fedling/kernels/executor.hpp>
#include <fedling/runtime/predictions.hpp>
#include <fedling/support/record.hpp>

namespace fedling {

/// What a run calls the model in its directory.
inline constexpr const char* model_file_name = "model.safetensors";

/// How a model does on rows with known answers.
struct Evaluation {
    std::uint32_t examples = 0;
    double loss = 0;
    std::optional<double> accuracy;  ///< For classification: 0 to 1.
    std::optional<double> rmse;      ///< For regression: in the target's units.

    /// As `test_examples`, `test_loss`, and `test_accuracy` or `test_rmse`, by default.
    [[nodiscard]] Record record(const std::string& prefix = "test_") const;
};

struct WorkerScore {
    std::string worker;
    Evaluation score;
};

/// How a model does on the rows that a federation's workers hold out of their training.
struct HeldOutScores {
    Evaluation all;                    ///< Over all of those rows.
    std::vector<WorkerScore> workers;  ///< In name order.

    /// As `held_out_loss` and so on, and the list `held_out_workers`.
    [[nodiscard]] Record record() const;
};

/// A trained model, with all that it needs to take raw rows. Its const functions may be called from
/// several threads at once. They throw InputError for data that does not suit it.
class Model {
public:
    /// Throws InputError unless the parts fit together and are all finite.
    explicit Model(ModelFile contents);
    Model(const Job& job, Schema schema, std::vector<float> parameters);

    /// `path` is a model file, or a run's directory.
    [[nodiscard]] static Model load(const std::filesystem::path& path);
    void save(const std::filesystem::path& path) const;

    [[nodiscard]] const ModelFile& contents() const noexcept { return contents_; }
    [[nodiscard]] const Schema& schema() const noexcept { return contents_.schema; }
    [[nodiscard]] std::span<const float> parameters() const noexcept {
        return contents_.parameters;
    }

    /// Reads a file as the training files were read, but for overrides such as "data.decimal=,".
    /// `task` says whether its targets are labels or numbers, if they are not the model's own.
    [[nodiscard]] Dataset read(const DataFile& source, Purpose purpose = Purpose::testing,
                               const std::vector<std::string>& overrides = {},
                               std::optional<Task> task = {}) const;

    [[nodiscard]] Predictions predict(const Dataset& data, Executor* executor = nullptr) const;
    /// The name of each row's likeliest class.
    [[nodiscard]] std::vector<std::string> classify(const Dataset& data,
                                                    Executor* executor = nullptr) const;
    [[nodiscard]] Evaluation evaluate(const Dataset& data, Executor* executor = nullptr) const;

private:
    ModelFile contents_;
    std::uint32_t outputs_;
};

}  // namespace fedling
