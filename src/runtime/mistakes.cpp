#include <fedling/runtime/mistakes.hpp>

#include <algorithm>
#include <numeric>

#include <fedling/nn/score.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

constexpr std::uint32_t most_training_rows = 2000;
/// Bounds the memory of a model with very many outputs.
constexpr std::uint32_t most_outputs_at_once = 1U << 20;

/// Calls `visit(sample, outputs)` for each row.
void for_each_prediction(const Model& model, std::uint32_t outputs, const Dataset& data,
                         Executor* executor, const auto& visit) {
    const Shape input = model.contents().model.input;
    const DatasetSource samples(data, model.schema(), input, outputs);
    std::vector<float> scratch(std::size_t{input.values()} + outputs);
    const std::uint32_t piece = std::max(most_outputs_at_once / outputs, 1U);
    for (std::uint32_t first = 0; first < data.size(); first += piece) {
        std::vector<std::uint32_t> rows(std::min(piece, data.size() - first));
        std::iota(rows.begin(), rows.end(), first);
        const Predictions predictions = model.predict(data.subset(std::move(rows)), executor);
        for (std::uint32_t row = 0; row < predictions.rows; ++row) {
            visit(samples.read(first + row, scratch), predictions[row]);
        }
    }
}

Mistakes tally(const Model& model, const Dataset& data, const char* kind, Executor* executor) {
    const Schema& schema = model.schema();
    const std::uint32_t outputs = validate(model.contents()).output.values();
    if (!schema.classes.empty()) {
        Confusion confusion(schema.classes);
        for_each_prediction(model, outputs, data, executor, [&](Sample sample, auto predicted) {
            confusion.add(sample.label, predicted_class(predicted));
        });
        return {counted(data.size(), kind), std::move(confusion)};
    }
    std::vector<std::string> names = schema.targets;
    while (names.size() < outputs) names.push_back("output " + std::to_string(names.size() + 1));
    Residuals residuals(names, data.size());
    std::vector<float> actual(outputs);
    for_each_prediction(model, outputs, data, executor, [&](Sample sample, auto predicted) {
        for (std::size_t column = 0; column < outputs; ++column) {
            actual[column] =
                scaling_of(schema.target_scalings, column).undo(sample.targets[column]);
        }
        residuals.add(actual, predicted);
    });
    return {counted(data.size(), kind), std::move(residuals)};
}

}  // namespace

std::optional<Mistakes> find_mistakes(const Model& model, const Split& data, Executor* executor) {
    if (!data.test.empty()) return tally(model, data.test, "test row", executor);
    if (!data.validation.empty()) return tally(model, data.validation, "validation row", executor);
    if (data.train.empty()) return std::nullopt;
    if (data.train.size() <= most_training_rows) {
        return tally(model, data.train, "training row", executor);
    }
    const double share = static_cast<double>(most_training_rows) / data.train.size();
    return tally(model, split_random(data.train, share, 0).test, "sampled training row", executor);
}

}  // namespace fedling
