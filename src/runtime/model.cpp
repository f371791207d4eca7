#include <fedling/runtime/model.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <fedling/support/files.hpp>

#include "data/readers.hpp"
#include "runtime/evaluation.hpp"
#include "runtime/inference.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

InputError overflow_at(const Dataset& data, std::uint32_t row) {
    return data.error_at(
        row, "makes the model overflow",
        "check the row for huge values; if it has none, train with a lower learning rate");
}

bool is_finite(const Evaluation& scores) {
    return std::isfinite(scores.loss) && std::isfinite(scores.rmse.value_or(0));
}

Evaluation scores_of(const ModelFile& model, const SampleSource& samples, Executor* executor) {
    const Inference inference(model, samples);
    std::vector<ErrorSums> blocks(inference.blocks());
    inference.for_each_block(
        executor, [&](std::uint32_t block, Predictor& predictor, const RowRange& rows) {
            blocks[block] = sum_errors(predictor, rows, model.loss, model.schema);
        });
    ErrorSums total;
    for (const ErrorSums& block : blocks) total += block;
    return total.mean(model.schema);
}

ModelFile contents_of(const Job& job, Schema schema, std::vector<float> parameters) {
    const JobData& data = job.data;
    // Names hold in a file whose columns are in another order; numbers and "the last" do not.
    ReadRules reading{.target = schema.targets.empty() ? data.target : schema.targets,
                      .ignore = data.ignore,
                      .missing = data.missing,
                      .csv = data.csv,
                      .text = data.text,
                      .image = data.image};
    if (reading.text) {
        // The schema has the vocabulary, wherever it came from.
        reading.text->words = static_cast<std::uint32_t>(schema.vocabulary.size());
        reading.text->vocabulary.clear();
    }
    return {job.model, job.training.loss, std::move(schema), std::move(reading),
            std::move(parameters)};
}

}  // namespace

Model::Model(ModelFile contents)
    : contents_(std::move(contents)), outputs_(validate(contents_).output.values()) {}

Model::Model(const Job& job, Schema schema, std::vector<float> parameters)
    : Model(contents_of(job, std::move(schema), std::move(parameters))) {}

Model Model::load(const std::filesystem::path& path) {
    constexpr std::size_t largest_model_bytes = std::size_t{1} << 30;
    std::error_code ignored;
    const auto file = std::filesystem::is_directory(path, ignored) ? path / model_file_name : path;
    return Model(decode_model_file(read_file(file, largest_model_bytes), file.string()));
}

void Model::save(const std::filesystem::path& path) const {
    replace_file(path, bytes_of(encode_model_file(contents_)));
}

Dataset Model::read(const DataFile& source, Purpose purpose,
                    const std::vector<std::string>& overrides, std::optional<Task> task) const {
    ReadRules rules = contents_.reading;
    // The encoding of the training table says nothing of a file of plain sentences.
    if (rules.text && purpose == Purpose::predicting && !is_named_as_table(source.file.string())) {
        rules.csv.encoding = Encoding::utf8;
    }
    rules = with_overrides(rules, overrides);
    rules.task = task.value_or(schema().classes.empty() ? Task::regression : Task::classification);
    rules.input = contents_.model.input;
    rules.inputs = rules.text ? 0 : rules.input.values() - category_inputs(schema().categories);
    rules.features = schema().columns;
    if (!rules.features.empty()) rules.features.resize(rules.inputs);
    rules.categories = schema().categories;
    rules.purpose = purpose;
    return read_dataset(source, rules);
}

Predictions Model::predict(const Dataset& data, Executor* executor) const {
    if (data.empty()) return {.columns = outputs_};
    const DatasetSource samples(data.with_words(contents_.reading.text), schema(),
                                contents_.model.architecture(), 0);
    Predictions result{data.size(), outputs_,
                       large_buffer<std::vector<float>>(std::size_t{data.size()} * outputs_)};
    const auto predict_block = [&](std::uint32_t, Predictor& predictor, const RowRange& rows) {
        const std::size_t width = outputs_;
        predictor.predict(
            rows, 0, std::span(result.values).subspan(rows.first() * width, rows.size() * width));
    };
    Inference(contents_, samples).for_each_block(executor, predict_block);
    float* value = result.values.data();
    for (std::uint32_t row = 0; row < result.rows; ++row) {
        for (std::uint32_t column = 0; column < result.columns; ++column, ++value) {
            *value = scaling_of(schema().target_scalings, column).undo(*value);
            if (std::isfinite(*value)) continue;
            throw overflow_at(data, row);
        }
    }
    return result;
}

std::vector<std::string> Model::classify(const Dataset& data, Executor* executor) const {
    if (schema().classes.empty()) {
        throw InputError({.cause = "a regression model has no classes", .fix = "call predict"});
    }
    const Predictions outputs = predict(data, executor);
    std::vector<std::string> names(outputs.rows);
    for (std::size_t row = 0; row < names.size(); ++row) {
        names[row] = schema().classes[predicted_class(outputs[row])];
    }
    return names;
}

Evaluation Model::evaluate(const Dataset& data, Executor* executor) const {
    if (data.empty()) throw InputError({.cause = "there are no rows to evaluate the model on"});
    const DatasetSource samples(data.with_words(contents_.reading.text), schema(),
                                contents_.model.architecture(), outputs_);
    check_targets(data, contents_.loss);
    const Evaluation scores = scores_of(contents_, samples, executor);
    if (is_finite(scores)) return scores;
    std::uint32_t worst = 0;
    double highest = 0;
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        const Evaluation alone = scores_of(contents_, RowRange(samples, row, 1), nullptr);
        if (!is_finite(alone)) throw overflow_at(data, row);
        if (alone.loss > highest) worst = row;
        highest = std::max(highest, alone.loss);
    }
    throw overflow_at(data, worst);  // Only the sum overflowed.
}

}  // namespace fedling
