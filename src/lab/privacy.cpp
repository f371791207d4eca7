#include <fedling/lab/privacy.hpp>

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include <fedling/nn/initialize.hpp>
#include <fedling/nn/predictor.hpp>
#include <fedling/nn/trainer.hpp>
#include <fedling/spec/schedule.hpp>
#include <fedling/support/model_fault.hpp>

namespace fedling {
namespace {

constexpr std::uint32_t hidden_units = 256;
constexpr std::uint32_t batch_size = 64;
/// Rows that each decoder learns from, over all its epochs.
constexpr std::uint32_t effort = 100'000;

double mean_square(std::span<const float> values) {
    double sum = 0;
    for (const float value : values) sum += static_cast<double>(value) * value;
    return sum / static_cast<double>(values.size());
}

/// Divides each column by its range, after taking away its mean over the first `known` rows. Then
/// scales them all alike to suit a network, and returns the square of what undoes that.
double normalize(std::span<float> values, std::size_t width, std::size_t known) {
    std::vector<double> sums(width);
    std::vector<float> lows(values.data(), values.data() + width);
    std::vector<float> highs = lows;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t column = index % width;
        if (index < known * width) sums[column] += values[index];
        lows[column] = std::min(lows[column], values[index]);
        highs[column] = std::max(highs[column], values[index]);
    }
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t column = index % width;
        const double range = static_cast<double>(highs[column]) - lows[column];
        const double deviation = values[index] - sums[column] / static_cast<double>(known);
        values[index] = range > 0 ? static_cast<float>(deviation / range) : 0;
    }
    const double variance = mean_square(values);
    if (variance == 0) return 0;
    for (float& value : values) value = static_cast<float>(value / std::sqrt(variance));
    return variance;
}

/// Tries decoders, and remembers the best.
class Attacker {
public:
    Attacker(const Intercepts& data, std::uint32_t known, std::uint32_t tried)
        : inputs_(static_cast<std::uint32_t>(data.seen.size() / data.rows)),
          outputs_(static_cast<std::uint32_t>(data.secrets.size() / data.rows)),
          training_(rows_of(data, 0, known)),
          validation_(rows_of(data, known, tried)),
          held_out_(rows_of(data, tried, data.rows)) {}

    void try_decoder(std::vector<Layer> layers, float learning_rate, std::uint64_t seed) {
        layers.push_back(dense(outputs_));
        const Architecture architecture{inputs_, layers};
        const Plan plan = or_throw(plan_training(architecture, {.loss = Loss::mean_squared_error,
                                                                .optimizer = Optimizer::adam,
                                                                .batch_size = batch_size}));
        const Plan scoring = or_throw(plan_inference(architecture, batch_size));
        std::vector<float> weights(plan.parameters);
        std::vector<std::byte> arena(plan.arena_bytes);
        std::vector<std::byte> scoring_arena(scoring.arena_bytes);
        // With its last layer at zero, a decoder starts out by guessing the mean.
        const Architecture hidden{inputs_, std::span(layers).first(layers.size() - 1)};
        if (const auto sizes = measure(hidden)) {
            initialize_parameters(hidden, seed, std::span(weights).first(sizes->parameters));
        }

        Trainer trainer(plan, weights, arena);
        const std::uint32_t epochs = std::clamp<std::uint32_t>(effort / training_.size(), 5, 500);
        const Schedule schedule{.type = ScheduleType::cosine};
        for (std::uint32_t epoch = 1; epoch <= epochs; ++epoch) {
            trainer.set_learning_rate(learning_rate * schedule.share_at(epoch, epochs));
            trainer.begin_epoch(training_, derive_seed(seed, epoch));
            if (trainer.advance() != Trainer::State::finished) return;
            Predictor predictor(scoring, weights, scoring_arena);
            const double error = predictor.evaluate(validation_, Loss::mean_squared_error).loss();
            if (error >= best_validation_) continue;
            best_validation_ = error;
            held_out_error_ = predictor.evaluate(held_out_, Loss::mean_squared_error).loss();
        }
    }

    [[nodiscard]] double held_out_error() const noexcept { return held_out_error_; }

private:
    [[nodiscard]] ArraySource rows_of(const Intercepts& data, std::size_t first,
                                      std::size_t end) const {
        const std::size_t rows = end - first;
        return {static_cast<std::uint32_t>(rows),
                std::span(data.seen).subspan(first * inputs_, rows * inputs_),
                std::span(data.secrets).subspan(first * outputs_, rows * outputs_)};
    }

    std::uint32_t inputs_;
    std::uint32_t outputs_;
    ArraySource training_;
    ArraySource validation_;
    ArraySource held_out_;
    double best_validation_ = INFINITY;
    double held_out_error_ = NAN;
};

void check_rows(const std::vector<float>& values, std::uint32_t rows) {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    if (rows >= fewest_rows_to_attack && !values.empty() && values.size() % rows == 0 &&
        std::ranges::all_of(values, is_finite)) {
        return;
    }
    throw InputError(
        {.cause = fmt::format("{} values in {} rows cannot be attacked", values.size(), rows),
         .fix =
             fmt::format("give at least {} equal rows of finite numbers", fewest_rows_to_attack)});
}

}  // namespace

Reconstruction attack(Intercepts intercepts, std::uint64_t seed) {
    const std::uint32_t rows = intercepts.rows;
    check_rows(intercepts.seen, rows);
    check_rows(intercepts.secrets, rows);
    const std::uint32_t tried = rows - rows / 5;
    const std::uint32_t known = tried - rows / 10;
    const std::size_t features = intercepts.secrets.size() / rows;
    normalize(intercepts.seen, intercepts.seen.size() / rows, known);
    const double scale = normalize(intercepts.secrets, features, known);

    Attacker attacker(intercepts, known, tried);
    attacker.try_decoder({}, 0.005F, seed);
    attacker.try_decoder({dense(hidden_units, Activation::relu)}, 0.002F, seed);
    const double spread = mean_square(std::span(intercepts.secrets).subspan(tried * features));
    return {attacker.held_out_error() * scale, spread * scale, rows - tried};
}

}  // namespace fedling
