#include "runtime/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace fedling {
namespace {

double squared_errors(Predictor& predictor, const SampleSource& samples, const Schema& schema) {
    const Plan& plan = predictor.plan();
    std::vector<float> scratch(plan.inputs + plan.outputs);
    std::vector<float> outputs;
    double sum = 0;
    for (std::uint32_t first = 0; first < samples.size(); first += plan.micro_batch) {
        const std::uint32_t count = std::min(plan.micro_batch, samples.size() - first);
        outputs.resize(std::size_t{count} * plan.outputs);
        predictor.predict(samples, first, outputs);
        const float* output = outputs.data();
        for (std::uint32_t row = first; row < first + count; ++row) {
            const std::span<const float> targets = samples.read(row, scratch).targets;
            for (std::size_t column = 0; column < plan.outputs; ++column) {
                const double error = (static_cast<double>(*output++) - targets[column]) /
                                     scaling_of(schema.target_scalings, column).factor;
                sum += error * error;
            }
        }
    }
    return sum / plan.outputs;
}

}  // namespace

Record Evaluation::record(const std::string& prefix) const {
    Record result{{prefix + "examples", examples}, {prefix + "loss", loss}};
    if (accuracy) result.add(prefix + "accuracy", *accuracy);
    if (rmse) result.add(prefix + "rmse", *rmse);
    return result;
}

ErrorSums& ErrorSums::operator+=(const ErrorSums& more) noexcept {
    score.samples += more.score.samples;
    score.correct += more.score.correct;
    score.loss_sum += more.score.loss_sum;
    squares += more.squares;
    return *this;
}

Evaluation ErrorSums::mean(const Schema& schema) const {
    Evaluation result{.examples = score.samples, .loss = score.loss()};
    if (schema.classes.empty()) {
        result.rmse = std::sqrt(squares / score.samples);
    } else {
        result.accuracy = score.accuracy();
    }
    return result;
}

ErrorSums sum_errors(Predictor& predictor, const SampleSource& samples, Loss loss,
                     const Schema& schema) {
    return {predictor.evaluate(samples, loss),
            schema.classes.empty() ? squared_errors(predictor, samples, schema) : 0};
}

}  // namespace fedling
