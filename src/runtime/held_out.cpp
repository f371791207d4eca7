#include "runtime/held_out.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fedling/support/model_fault.hpp>

#include "runtime/evaluation.hpp"

namespace fedling {
namespace {

/// Adds up scores, each by its number of rows.
struct Tally {
    double examples = 0;
    double correct = 0;
    double loss = 0;
    double squared_error = 0;

    Tally& add(const message::Score& score) {
        examples += score.examples;
        correct += score.correct;
        loss += static_cast<double>(score.loss) * score.examples;
        squared_error += static_cast<double>(score.rmse) * score.rmse * score.examples;
        return *this;
    }

    [[nodiscard]] Evaluation mean(Task task) const {
        Evaluation result{
            .examples = static_cast<std::uint32_t>(std::min<double>(examples, UINT32_MAX)),
            .loss = loss / examples};
        if (task == Task::classification) {
            result.accuracy = correct / examples;
        } else {
            result.rmse = std::sqrt(squared_error / examples);
        }
        return result;
    }
};

}  // namespace

Evaluation score_held_out(const Plan& training, std::span<const float> parameters,
                          MutableBytes arena, const SampleSource& samples, const Schema& schema,
                          Executor* executor) {
    const auto plan =
        plan_inference(training.architecture, training.micro_batch, {.budget_bytes = arena.size()});
    if (!plan) throw InputError(describe(plan.fault()));
    Predictor predictor(*plan, parameters, arena, executor);
    return sum_errors(predictor, samples, training.settings.loss, schema).mean(schema);
}

message::Score message_of(const Evaluation& score) {
    const double correct = score.accuracy.value_or(0) * score.examples;
    return {.examples = score.examples,
            .correct = static_cast<std::uint32_t>(std::llround(correct)),
            .loss = static_cast<float>(score.loss),
            .rmse = static_cast<float>(score.rmse.value_or(0))};
}

std::optional<HeldOutScores> ScoreBoard::take(Task task) {
    if (scores_.empty()) return std::nullopt;
    HeldOutScores result;
    Tally all;
    for (const auto& [worker, score] : std::exchange(scores_, {})) {
        result.workers.push_back({worker, Tally().add(score).mean(task)});
        all.add(score);
    }
    result.all = all.mean(task);
    return result;
}

Record HeldOutScores::record() const {
    std::vector<Record> each;
    each.reserve(workers.size());
    for (const WorkerScore& one : workers) {
        each.push_back(Record{{"worker", one.worker}}.add(one.score.record("")));
    }
    return all.record("held_out_").add("held_out_workers", each);
}

}  // namespace fedling
