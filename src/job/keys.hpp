#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "job/fields.hpp"

/// The vocabulary of job files. Each structure lists its keys once, for reading and writing alike:
/// `visit(key, member)` for an optional key, and `visit.required(key, member)`.
namespace fedling::keys {

inline constexpr std::uint64_t job_version = 1;
inline constexpr std::uint64_t recipe_version = 1;

/// The names of an enum's values, in their order.
template <typename... Names>
constexpr auto in_order(Names... names) {
    return std::array{std::string_view(names)...};
}

constexpr auto names(LayerType /*tag*/) {
    return in_order("dense", "conv2d", "max_pool2d", "average_pool2d", "flatten", "dropout",
                    "conv1d", "max_pool1d", "average_pool1d", "global_average_pool1d",
                    "global_average_pool2d", "batch_norm", "embedding", "lstm", "activation");
}
constexpr auto names(Activation /*tag*/) {
    return in_order("linear", "relu", "sigmoid", "tanh", "softmax");
}
constexpr auto names(Padding /*tag*/) {
    return in_order("valid", "same");
}
constexpr auto names(Initializer /*tag*/) {
    return in_order("glorot_uniform", "glorot_normal", "he_uniform", "he_normal");
}
constexpr auto names(Loss /*tag*/) {
    return in_order("cross_entropy", "binary_cross_entropy", "mean_squared_error");
}
constexpr auto names(Optimizer /*tag*/) {
    return in_order("sgd", "adam");
}
constexpr auto names(StrategyType /*tag*/) {
    return in_order("fedavg", "replace", "fedprox", "fedavgm", "fedadam", "median", "trimmed_mean",
                    "norm_clipping");
}
constexpr auto names(ScheduleType /*tag*/) {
    return in_order("constant", "exponential", "linear", "cosine");
}
constexpr auto names(Weighting /*tag*/) {
    return in_order("examples", "equal");
}
constexpr auto names(CodecType /*tag*/) {
    return in_order("float32", "float16", "int8", "compact");
}
constexpr auto names(Fading /*tag*/) {
    return in_order("none", "rayleigh");
}
constexpr auto names(ChannelMode /*tag*/) {
    return in_order("errors", "retransmit");
}
constexpr auto names(PartitionType /*tag*/) {
    return in_order("iid", "shards", "dirichlet", "files", "column");
}
constexpr auto names(Task /*tag*/) {
    return in_order("classification", "regression");
}
constexpr auto names(Missing /*tag*/) {
    return in_order("error", "drop", "mean");
}
constexpr auto names(Encoding /*tag*/) {
    return in_order("utf-8", "utf-16", "latin-1", "windows-1252", "utf-32");
}
constexpr auto names(Pad /*tag*/) {
    return in_order("start", "end");
}
constexpr auto names(Fit /*tag*/) {
    return in_order("stretch", "crop");
}
constexpr auto names(ByteOrder /*tag*/) {
    return in_order("big", "little");
}

/// `Type`, const or not.
template <typename Actual, typename Type>
concept Is = std::same_as<std::remove_const_t<Actual>, Type>;

/// `size` and `stride` are extents, or a 1-D layer's widths.
void window_fields(auto& visit, auto& layer, auto& size, auto& stride) {
    if (is_pool(layer.type)) {
        visit("size", size);
    } else {
        visit.required("filters", layer.units);
        visit.required("kernel", size);
    }
    visit("stride", stride);
    visit("padding", layer.padding);
}

void fields(auto& visit, Is<Layer> auto& layer) {
    using enum LayerType;
    visit.required("type", layer.type);
    const LayerType type = layer.type;
    if (type == dense || type == lstm) visit.required("units", layer.units);
    if (type == lstm) visit("return_sequences", layer.return_sequences);
    if (type == dropout) visit.required("rate", layer.rate);
    if (type == activation) visit.required("activation", layer.activation);
    if (type == embedding) {
        visit.required("vocabulary", layer.vocabulary);
        visit.required("dimensions", layer.units);
    }
    if (type == batch_norm) {
        visit("momentum", layer.rate);
        visit("epsilon", layer.epsilon);
    }
    if (is_convolution(type) || is_pool(type)) {
        is_one_dimensional(type)
            ? window_fields(visit, layer, layer.window.width, layer.stride.width)
            : window_fields(visit, layer, layer.window, layer.stride);
    }
    if (is_convolution(type) || type == dense) visit("activation", layer.activation);
    if (is_convolution(type) || type == dense || type == lstm) {
        visit("bias", layer.bias);
        visit("initializer", layer.initializer);
    }
    visit("frozen", layer.frozen);
}

void fields(auto& visit, Is<JobModel> auto& model) {
    visit.required("input", model.input);
    visit.required("layers", model.layers);
}

void fields(auto& visit, Is<DataFile> auto& source) {
    visit("file", source.file);
    visit("labels", source.labels);
}

void fields(auto& visit, Is<JobTest> auto& test) {
    visit("file", test.file);
    visit("labels", test.labels);
    visit("column", test.column);
    visit("values", test.values);
    visit("last_fraction", test.last_fraction);
    visit("random_fraction", test.random_fraction);
}

void fields(auto& visit, Is<CategoryColumn> auto& category) {
    visit("column", category.column);
    visit("values", category.values);
}

void fields(auto& visit, Is<TextRules> auto& text) {
    visit("column", text.column);
    visit("words", text.words);
    visit("length", text.length);
    visit("vocabulary", text.vocabulary);
    visit("min_rows_to_share", text.min_rows_to_share);
    visit("keep_case", text.keep_case);
    visit("keep_punctuation", text.keep_punctuation);
    visit("english_stop_words", text.english_stop_words);
    visit("stop_words", text.stop_words);
    visit("pad", text.pad);
}

void fields(auto& visit, Is<ImageRules> auto& image) {
    visit("shape", image.shape);
    visit("fit", image.fit);
    visit("frame", image.frame);
    visit("byte_order", image.byte_order);
}

void reading_fields(auto& visit, auto& data) {
    visit("target", data.target);
    visit("features", data.features);
    visit("ignore", data.ignore);
    visit("missing", data.missing);
    visit("columns", data.csv.columns);
    visit("header", data.csv.header);
    visit("delimiter", data.csv.delimiter);
    visit("decimal", data.csv.decimal);
    visit("skip_lines", data.csv.skip_lines);
    visit("encoding", data.csv.encoding);
    visit("categories", data.categories);
    visit("text", data.text);
    visit("image", data.image);
}

void fields(auto& visit, Is<ReadRules> auto& rules) {
    reading_fields(visit, rules);
}

void fields(auto& visit, Is<JobData> auto& data) {
    visit("train", data.train);
    visit("test", data.test);
    visit("validation", data.validation);
    visit("classes", data.classes);
    visit("standardize", data.standardize);
    visit("divide_by", data.divide_by);
    reading_fields(visit, data);
}

void fields(auto& visit, Is<Schedule> auto& schedule) {
    visit("type", schedule.type);
    visit("factor", schedule.factor);
    visit("every", schedule.every);
    visit("floor", schedule.floor);
    visit("warmup", schedule.warmup);
}

void fields(auto& visit, Is<EarlyStopping> auto& rule) {
    visit.required("patience", rule.patience);
    visit("min_delta", rule.min_delta);
}

void fields(auto& visit, Is<JobTraining> auto& training) {
    visit("loss", training.loss);
    visit("optimizer", training.optimizer);
    visit("learning_rate", training.learning_rate);
    visit("batch_size", training.batch_size);
    visit("epochs", training.epochs);
    visit("momentum", training.momentum);
    visit("weight_decay", training.weight_decay);
    visit("beta1", training.beta1);
    visit("beta2", training.beta2);
    visit("epsilon", training.epsilon);
    visit("schedule", training.schedule);
    visit("early_stopping", training.early_stopping);
}

/// All keys go with any type, so that `--set federation.partition.type=iid` works on any job.
void fields(auto& visit, Is<Partition> auto& partition) {
    visit("type", partition.type);
    visit("per_worker", partition.per_worker);
    visit("alpha", partition.alpha);
    visit("name", partition.name);
}

void fields(auto& visit, Is<SplitSettings> auto& split) {
    visit("cut", split.cut);
    visit("codec", split.codec);
}

void fields(auto& visit, Is<JobFederation> auto& federation) {
    visit("workers", federation.workers);
    visit("rounds", federation.rounds);
    visit("local_epochs", federation.local_epochs);
    visit("fraction", federation.fraction);
    visit("strategy", federation.strategy);
    visit("weighting", federation.weighting);
    visit("codec", federation.codec);
    visit("compact_step", federation.compact_step);
    visit("quorum", federation.quorum);
    visit("round_deadline", federation.round_deadline);
    visit("worker_timeout", federation.worker_timeout);
    visit("abandon_after", federation.abandon_after);
    visit("partition", federation.partition);
    visit("held_out", federation.held_out);
    visit("balance_classes", federation.balance_classes);
    visit("proximal", federation.proximal);
    visit("server_learning_rate", federation.server_learning_rate);
    visit("server_momentum", federation.server_momentum);
    visit("trim", federation.trim);
    visit("clip_norm", federation.clip_norm);
    visit("split", federation.split);
}

void fields(auto& visit, Is<JobChannel> auto& channel) {
    visit("snr_db", channel.snr_db);
    visit("fading", channel.fading);
    visit("mode", channel.mode);
    visit("packet_bytes", channel.packet_bytes);
}

void fields(auto& visit, Is<JobEnergy> auto& energy) {
    visit("transmit_watts", energy.transmit_watts);
    visit("bandwidth_hz", energy.bandwidth_hz);
    visit("cpu_watts", energy.cpu_watts);
}

void fields(auto& visit, Is<JobBase> auto& base) {
    visit("file", base.file);
    visit("drop", base.drop);
    visit("freeze", base.freeze);
}

/// The "model" of a job with a base, which only adds to that.
template <typename Model>
struct Addition {
    Model* model;
};

template <typename Model>
void fields(auto& visit, Addition<Model> addition) {
    visit("input", addition.model->input);
    visit("layers", addition.model->layers);
}

void fields(auto& visit, Is<Job> auto& job) {
    visit.version(job_version);
    visit("seed", job.seed);
    visit("base", job.base);
    Addition<std::remove_reference_t<decltype((job.model))>> addition{&job.model};
    job.base ? visit("model", addition) : visit.required("model", job.model);
    visit("data", job.data);
    visit("training", job.training);
    visit("federation", job.federation);
    visit("channel", job.channel);
    visit("energy", job.energy);
}

void fields(auto& visit, Is<RelayRules> auto& rules) {
    visit("strategy", rules.strategy);
    visit("weighting", rules.weighting);
    visit("quorum", rules.quorum);
    visit("round_deadline", rules.round_deadline);
    visit("trim", rules.trim);
    visit("clip_norm", rules.clip_norm);
}

void fields(auto& visit, Is<Recipe> auto& recipe) {
    visit.version(recipe_version);
    visit.required("seed", recipe.seed);
    visit.required("task", recipe.task);
    visit("loss", recipe.loss);
    visit.required("inputs", recipe.inputs);
    visit("data", recipe.data);
    visit("test", recipe.test);
    visit("validation", recipe.validation);
    visit("partition", recipe.partition);
    visit("held_out", recipe.held_out);
    visit("relay", recipe.relay);
    visit("input", recipe.input);
}

}  // namespace fedling::keys
