#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/data/partition.hpp>
#include <fedling/data/read.hpp>
#include <fedling/data/schema.hpp>
#include <fedling/job/channel.hpp>
#include <fedling/spec/architecture.hpp>
#include <fedling/spec/federation.hpp>
#include <fedling/spec/schedule.hpp>
#include <fedling/spec/training.hpp>

/// A job is plain data, whose members are the keys of a job file (see docs/jobs.md):
///
///     const Job job{
///         .model = {.input = {2}, .layers = {dense(8, Activation::relu),
///                                            dense(4, Activation::softmax)}},
///         .data = {.train = {{"robot.csv"}}, .test = {.last_fraction = 0.2}, .standardize = true},
///         .training = {.optimizer = Optimizer::adam, .epochs = 50},
///     };
namespace fedling {

struct JobModel {
    Shape input;
    std::vector<Layer> layers;

    /// Borrows the layers.
    [[nodiscard]] Architecture architecture() const noexcept { return {input, layers}; }

    bool operator==(const JobModel&) const = default;
};

/// The test or the validation set: a file, or rows of the training files chosen by a column, by
/// position or at random, or none.
struct JobTest {
    std::filesystem::path file;
    std::filesystem::path labels;
    std::string column;
    std::vector<std::string> values;
    double last_fraction = 0;
    double random_fraction = 0;  ///< Of each class. They are the same rows whatever the seed.

    [[nodiscard]] bool is_slice() const noexcept {
        return !column.empty() || last_fraction != 0 || random_fraction != 0;
    }
    [[nodiscard]] bool empty() const noexcept { return file.empty() && !is_slice(); }

    bool operator==(const JobTest&) const = default;
};

struct JobData {
    std::vector<DataFile> train;
    JobTest test;
    JobTest validation;  ///< A slice is cut from what the test set leaves.
    std::vector<std::string> target;
    std::vector<std::string> features;
    std::vector<std::string> ignore;
    std::vector<std::string> classes;
    bool standardize = false;
    float divide_by = 1;
    Missing missing = Missing::error;
    CsvFormat csv;  ///< In a job file, its members are keys of "data".
    std::vector<CategoryColumn> categories;
    std::optional<TextRules> text;
    std::optional<ImageRules> image;

    bool operator==(const JobData&) const = default;
};

/// Ends a run once its validation loss has stopped falling (see docs/tuning.md).
struct EarlyStopping {
    std::uint32_t patience = 0;  ///< Epochs or rounds without a new best. 0 never stops.
    double min_delta = 0;        ///< A new best is lower by more than this.

    bool operator==(const EarlyStopping&) const = default;
};

/// `TrainingSettings`, which explains the members, and the length of a run on one machine.
struct JobTraining {
    Loss loss = TrainingSettings{}.loss;
    Optimizer optimizer = TrainingSettings{}.optimizer;
    std::optional<float> learning_rate;  ///< As in Keras: 0.01 for SGD, 0.001 for Adam.
    std::uint32_t batch_size = TrainingSettings{}.batch_size;
    std::uint32_t epochs = 10;
    float momentum = TrainingSettings{}.momentum;
    float weight_decay = TrainingSettings{}.weight_decay;
    float beta1 = TrainingSettings{}.beta1;
    float beta2 = TrainingSettings{}.beta2;
    float epsilon = TrainingSettings{}.epsilon;
    Schedule schedule;
    EarlyStopping early_stopping;

    [[nodiscard]] TrainingSettings settings() const noexcept;

    bool operator==(const JobTraining&) const = default;
};

/// `FederationSettings`, which explains the members, with times in seconds, and the partition.
struct JobFederation {
    std::uint32_t workers = FederationSettings{}.workers;
    std::uint32_t rounds = FederationSettings{}.rounds;
    std::uint32_t local_epochs = FederationSettings{}.local_epochs;
    float fraction = FederationSettings{}.fraction;
    StrategyType strategy = FederationSettings{}.strategy;
    Weighting weighting = FederationSettings{}.weighting;
    CodecType codec = FederationSettings{}.codec;
    float compact_step = FederationSettings{}.compact_step;
    float quorum = FederationSettings{}.quorum;
    double round_deadline = FederationSettings{}.round_deadline / 1e3;
    double worker_timeout = FederationSettings{}.worker_timeout / 1e3;
    double abandon_after = FederationSettings{}.abandon_after / 1e3;
    Partition partition;
    double held_out = 0;  ///< The share of its rows that each worker keeps for scoring the model.
    bool balance_classes = false;  ///< As in `TrainingSettings`.
    // Each of these is for some strategies, and is ignored by the others.
    float proximal = 0.01F;
    std::optional<float> server_learning_rate;  ///< 1 for `fedavgm`, 0.01 for `fedadam`.
    float server_momentum = 0.9F;
    float trim = 0.2F;
    float clip_norm = 0;
    SplitSettings split;

    [[nodiscard]] FederationSettings settings() const noexcept;

    bool operator==(const JobFederation&) const = default;
};

/// The trained model that a job starts from (see docs/transfer.md).
struct JobBase {
    std::filesystem::path file;
    std::uint32_t drop = 0;               ///< Layers to take off its end.
    std::optional<std::uint32_t> freeze;  ///< Layers to freeze, from its start. By default, all.

    // What `start_from` takes from the file.
    std::uint32_t layers = 0;  ///< Those that are kept, and are now the first of `Job::model`.
    std::vector<float> parameters;
    Schema schema;
};

struct Job {
    std::uint64_t seed = 1;
    JobModel model;
    JobData data;
    JobTraining training;
    JobFederation federation;
    JobChannel channel;
    JobEnergy energy;
    std::string source;  ///< The file that it came from, for messages.
    std::optional<JobBase> base;
};

/// How the job's workers train.
[[nodiscard]] TrainingSettings worker_settings(const Job& job) noexcept;

/// Checks a model and its loss. Throws InputError, which names `file`.
ModelSizes validate(const JobModel& model, Loss loss, const std::string& file);

/// Checks everything that can be checked without the data. Throws InputError.
ModelSizes validate(const Job& job);

/// Reads and validates a job file. Its paths come back relative to the working directory.
/// Each override is "dotted.key=VALUE".
[[nodiscard]] Job load_job(const std::filesystem::path& path,
                           const std::vector<std::string>& overrides = {});
/// The same for a file that is in memory. `path` is where it would be.
[[nodiscard]] Job parse_job(std::string text, const std::filesystem::path& path,
                            const std::vector<std::string>& overrides = {});

/// The job as a job file on one line, with every default written out and every path absolute. Jobs
/// that mean the same give the same text.
[[nodiscard]] std::string to_json(const Job& job);

/// Such as "dense 8, dense 4; 60 parameters".
[[nodiscard]] std::string describe(const JobModel& model);

/// What a job file calls these.
[[nodiscard]] std::string_view name_of(LayerType type);
[[nodiscard]] std::string_view name_of(Activation activation);
[[nodiscard]] std::string_view name_of(Loss loss);
[[nodiscard]] std::string_view name_of(CodecType codec);
[[nodiscard]] std::string_view name_of(Fading fading);
[[nodiscard]] std::string_view name_of(ChannelMode mode);

/// How a valid job reads its files, and makes its schema.
[[nodiscard]] ReadRules read_rules(const Job& job);
[[nodiscard]] SchemaRules schema_rules(const Job& job);

/// `rules` changed by overrides such as "data.delimiter=;".
[[nodiscard]] ReadRules with_overrides(ReadRules rules, const std::vector<std::string>& overrides);

}  // namespace fedling
