#include <fedling/job/job.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <fedling/job/base.hpp>
#include <fedling/support/files.hpp>

#include "job/fields.hpp"

namespace fedling {
namespace {

Milliseconds milliseconds(double seconds) noexcept {
    // A time that is very short must not become 0, which stands for no limit.
    return seconds > 0 ? std::max<Milliseconds>(std::llround(seconds * 1e3), 1) : 0;
}

std::uint32_t outputs_of(const Job& job) {
    return validate(job.model, job.training.loss, job.source).output.values();
}

Task task_of(const Job& job) {
    const bool is_yes_or_no =
        job.training.loss == Loss::binary_cross_entropy && outputs_of(job) == 1;
    const bool classifies =
        is_yes_or_no || !job.data.classes.empty() ||
        (!job.model.layers.empty() && job.model.layers.back().activation == Activation::softmax);
    return classifies ? Task::classification : Task::regression;
}

/// A recipe names no file.
JobTest slice_of(const JobTest& rows) {
    return rows.is_slice() ? rows : JobTest{};
}

/// Statistics of the new rows would shift the inputs of layers that have learnt from the old ones.
void inherit(const Schema& schema, SchemaRules& rules) {
    rules.inherited = schema;
    if (rules.standardize_features && schema.feature_scalings.size() == rules.inputs) {
        rules.standardize_features = false;
        rules.divide_by = 1;
    }
}

}  // namespace

TrainingSettings JobTraining::settings() const noexcept {
    const float usual_rate =
        optimizer == Optimizer::adam ? 0.001F : TrainingSettings{}.learning_rate;
    return {.loss = loss,
            .optimizer = optimizer,
            .learning_rate = learning_rate.value_or(usual_rate),
            .batch_size = batch_size,
            .momentum = momentum,
            .weight_decay = weight_decay,
            .beta1 = beta1,
            .beta2 = beta2,
            .epsilon = epsilon};
}

FederationSettings JobFederation::settings() const noexcept {
    return {.workers = workers,
            .rounds = rounds,
            .local_epochs = local_epochs,
            .fraction = fraction,
            .strategy = strategy,
            .weighting = weighting,
            .codec = codec,
            .compact_step = compact_step,
            .quorum = quorum,
            .round_deadline = milliseconds(round_deadline),
            .worker_timeout = milliseconds(worker_timeout),
            .abandon_after = milliseconds(abandon_after),
            .split = split};
}

TrainingSettings worker_settings(const Job& job) noexcept {
    TrainingSettings settings = job.training.settings();
    settings.balances_classes = job.federation.balance_classes;
    if (job.federation.strategy == StrategyType::fedprox)
        settings.proximal = job.federation.proximal;
    return settings;
}

std::string describe(const JobModel& model) {
    std::string text;
    for (const Layer& layer : model.layers) {
        text += (text.empty() ? "" : ", ") + std::string(name_of(layer.type));
        if (layer.units > 0) text += ' ' + std::to_string(layer.units);
    }
    const auto sizes = measure(model.architecture());
    return sizes ? text + "; " + counted(sizes->parameters, "parameter") : text;
}

Job load_job(const std::filesystem::path& path, const std::vector<std::string>& overrides) {
    return parse_job(read_file(path, largest_job_bytes), path, overrides);
}

Job parse_job(std::string text, const std::filesystem::path& path,
              const std::vector<std::string>& overrides) {
    Job job{.source = path.string()};
    if (text.size() > largest_job_bytes) {
        throw InputError({job.source, "", "is over 4 MiB, which is too large for a job",
                          "check that it is the right file"});
    }
    text = to_utf8(std::move(text), Encoding::utf8, job.source);
    read_json(JsonValue::parse(text, job.source, overrides), job);
    if (job.base) job = start_from(*job.base, job);
    validate(job);
    return job;
}

std::string to_json(const Job& job) {
    Job explicit_job = job;
    explicit_job.training.learning_rate = job.training.settings().learning_rate;
    if (job.base) {
        std::vector<Layer>& layers = explicit_job.model.layers;
        layers.erase(layers.begin(), layers.begin() + std::min<std::ptrdiff_t>(job.base->layers,
                                                                               std::ssize(layers)));
    }
    return record_of(explicit_job).json();
}

std::optional<TextRules> text_rules(const Job& job) {
    std::optional<TextRules> text = job.data.text;
    if (text && !text->words && !job.model.layers.empty()) {
        text->words = std::max(job.model.layers[0].vocabulary, 1U) - 1;
    }
    return text;
}

Recipe recipe_of(const Job& job) {
    const JobData& data = job.data;
    std::optional<TextRules> text = text_rules(job);
    const bool inherits_words = job.base && !job.base->schema.vocabulary.empty();
    if (text && (inherits_words || !text->vocabulary.empty())) {
        // The vocabulary is known, so no worker need tell any of its words.
        text->words = 0;
        text->vocabulary.clear();
    }
    Recipe recipe{
        .seed = job.seed,
        .task = task_of(job),
        .loss = job.training.loss,
        .inputs = job.model.input.values(),
        .data = {.target = data.target,
                 .features = data.features,
                 .ignore = data.ignore,
                 .missing = data.missing,
                 .csv = data.csv,
                 .categories = data.categories,
                 .text = text,
                 .image = data.image},
        .test = slice_of(data.test),
        .validation = slice_of(data.validation),
        .partition = job.federation.partition,
        .held_out = job.federation.held_out,
        .relay = {job.federation.strategy, job.federation.weighting, job.federation.quorum,
                  job.federation.round_deadline, job.federation.trim, job.federation.clip_norm}};
    if (job.model.input.rank > 1) recipe.input = job.model.input;
    return recipe;
}

ReadRules read_rules(const Recipe& recipe) {
    ReadRules rules = recipe.data;
    rules.task = recipe.task;
    rules.inputs = rules.text || !rules.categories.empty() ? 0 : recipe.inputs;
    rules.input = recipe.input.value_or(recipe.inputs);
    const bool is_by_column = recipe.partition.type == PartitionType::column;
    for (const std::string& column : {recipe.test.column, recipe.validation.column,
                                      is_by_column ? recipe.partition.name : ""}) {
        if (!column.empty() && std::ranges::count(rules.groups, column) == 0) {
            rules.groups.push_back(column);
        }
    }
    return rules;
}

ReadRules read_rules(const Job& job) {
    return read_rules(recipe_of(job));
}

SchemaRules schema_rules(const Job& job) {
    SchemaRules rules{.task = task_of(job),
                      .outputs = outputs_of(job),
                      .standardize_features = job.data.standardize && !job.data.text,
                      .fill_missing = job.data.missing == Missing::mean && !job.data.text,
                      .divide_by = job.data.divide_by,
                      .inputs = job.model.input.values(),
                      .categories = job.data.categories,
                      .text = text_rules(job)};
    for (const std::string& name : job.data.classes) rules.classes.push_back(canonical_label(name));
    // Any other activation could not reach a standardised target.
    rules.standardize_targets = job.data.standardize && rules.task == Task::regression &&
                                job.model.layers.back().activation == Activation::linear;
    if (job.base) inherit(job.base->schema, rules);
    return rules;
}

ReadRules with_overrides(ReadRules rules, const std::vector<std::string>& overrides) {
    const JsonValue root =
        JsonValue::parse(Record{{"data", record_of(rules)}}.json(), "--set", overrides);
    root.allow_only({"data"});
    ReadRules changed;
    read_json(root.at("data"), changed);
    validate(changed.csv, "--set");
    rules.target = std::move(changed.target);
    rules.features = std::move(changed.features);
    rules.ignore = std::move(changed.ignore);
    rules.missing = changed.missing;
    rules.csv = std::move(changed.csv);
    rules.categories = std::move(changed.categories);
    rules.text = std::move(changed.text);
    rules.image = changed.image;
    return rules;
}

}  // namespace fedling
