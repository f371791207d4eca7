#include "lab/eavesdropper.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fedling/codec/activations.hpp>
#include <fedling/federation/batches.hpp>
#include <fedling/lab/radio.hpp>
#include <fedling/nn/predictor.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

// These bound the attacker's time, whatever the job.
constexpr std::uint32_t most_rows = 8000;
constexpr std::size_t most_values = 1024;

/// Copies values that fit, and otherwise adds each to one place with a random sign: a count
/// sketch, which keeps distances. `output` is zeros.
void sketch(std::span<const float> values, std::span<float> output) noexcept {
    if (values.size() <= output.size()) {
        std::ranges::copy(values, output.begin());
        return;
    }
    for (std::uint32_t index = 0; index < values.size(); ++index) {
        const std::uint32_t hash = mix_bits32(index + 1);
        output[hash / 2 % output.size()] += hash % 2 == 0 ? values[index] : -values[index];
    }
}

std::vector<std::uint32_t> pick_rows(std::uint32_t rows, std::uint64_t seed) {
    const Permutation order(rows, derive_seed(seed, "attack"));
    std::vector<std::uint32_t> picks(std::min(rows, most_rows));
    for (std::uint32_t index = 0; index < picks.size(); ++index) picks[index] = order[index];
    return picks;
}

}  // namespace

UpdateTap::UpdateTap(const Job& job)
    : job_strategy_(job),
      real_(job_strategy_.get()),
      // A decoder has no use for many more inputs than there are updates to tell apart.
      width_(std::min(std::size_t{16} + 4 * job.federation.workers, most_values)),
      change_(measure(job.model.architecture())->parameters),
      sketches_(width_ * job.federation.workers) {}

void UpdateTap::fold(const WorkerUpdate& update, std::span<float> model) noexcept {
    const std::size_t worker = *parse_count(update.name.substr(update.name.rfind('-') + 1));
    const std::span<float> output = std::span(sketches_).subspan(worker * width_, width_);
    std::transform(update.weights.begin(), update.weights.end(), model.begin(), change_.begin(),
                   std::minus());
    std::ranges::fill(output, 0.0F);
    sketch(std::span(change_).first(model.size()), output);
    real_.fold(update, model);
}

Eavesdropper::Eavesdropper(const Job& job, const Dataset& rows, const Model& model)
    : job_(job),
      model_(model),
      picks_(pick_rows(rows.size(), job.seed)),
      picked_(rows.subset(picks_)),
      samples_(picked_, model.schema(), job.model.input, 0) {}

/// Of a wide row, it takes a seeded sample.
void Eavesdropper::add_features(std::span<const float> row, std::vector<float>& values) const {
    const Permutation order(static_cast<std::uint32_t>(row.size()), job_.seed);
    for (std::uint32_t index = 0; index < std::min(row.size(), most_values); ++index) {
        values.push_back(row[order[index]]);
    }
}

Intercepts Eavesdropper::with_secrets(std::vector<float> seen) const {
    Intercepts intercepts{.rows = samples_.size(), .seen = std::move(seen)};
    std::vector<float> scratch(job_.model.input.values());
    for (std::uint32_t row = 0; row < samples_.size(); ++row) {
        add_features(samples_.read(row, scratch).features, intercepts.secrets);
    }
    return intercepts;
}

Intercepts Eavesdropper::rows_in(std::span<const float> received) const {
    const std::size_t width = job_.model.input.values();
    std::vector<float> seen;
    for (const std::uint32_t row : picks_) add_features(received.subspan(row * width, width), seen);
    return with_secrets(std::move(seen));
}

Intercepts Eavesdropper::updates_in(const UpdateTap& tap, const std::vector<Split>& shares) const {
    std::vector<std::uint32_t> owners(picked_.table().rows);
    for (std::uint32_t worker = 0; worker < shares.size(); ++worker) {
        const Dataset& share = shares[worker].train;
        for (std::uint32_t row = 0; row < share.size(); ++row)
            owners[share.table_row(row)] = worker;
    }
    std::vector<float> seen;
    for (std::uint32_t row = 0; row < picked_.size(); ++row) {
        const std::span<const float> update = tap.latest(owners[picked_.table_row(row)]);
        seen.insert(seen.end(), update.begin(), update.end());
    }
    return with_secrets(std::move(seen));
}

Intercepts Eavesdropper::activations() const {
    const SplitSettings& split = job_.federation.split;
    const std::uint32_t batch_size = std::min(job_.training.batch_size, samples_.size());
    const Plan plan =
        or_throw(plan_inference(workers_part(job_.model.architecture(), split), batch_size));
    std::vector<std::byte> arena(plan.arena_bytes);
    Predictor predictor(plan, model_.parameters().first(plan.parameters), arena);
    Radio radio(job_.channel, derive_seed(job_.seed, "attack"));

    const std::size_t outputs = plan.outputs;
    const std::size_t width = std::min(outputs, most_values);
    std::vector<float> seen(width * samples_.size());
    std::vector<float> batch;
    for (std::uint32_t first = 0; first < samples_.size(); first += batch_size) {
        const std::uint32_t rows = std::min(batch_size, samples_.size() - first);
        batch.resize(rows * outputs);
        predictor.predict(samples_, first, batch);
        const auto rounding = encode_values(split.codec, batch);
        if (rounding && job_.channel.mode == ChannelMode::errors) {
            radio.send(std::as_writable_bytes(std::span(batch))
                           .first(batch.size() * bytes_per_value(split.codec)));
        }
        // A batch that the channel has ruined tells nothing.
        if (!rounding || !decode_values(split.codec, *rounding, batch)) continue;
        for (std::uint32_t row = 0; row < rows; ++row) {
            sketch(std::span(batch).subspan(row * outputs, outputs),
                   std::span(seen).subspan((first + row) * width, width));
        }
    }
    return with_secrets(std::move(seen));
}

}  // namespace fedling
