#include "c_api/job.hpp"

#include <array>
#include <bit>
#include <cmath>

#include <fedling/spec/digest.hpp>

#include "c_api/model.hpp"
#include "c_api/summary.hpp"

namespace fedling::c_api {
namespace {

CodecSettings codec_of(const fedling_federation& federation) noexcept {
    CodecSettings codec{.type = CodecType{federation.codec}};
    if (federation.compact_step != 0) codec.step = federation.compact_step;
    return codec;
}

bool is_sound(const fedling_federation& federation) noexcept {
    const auto is_share = [](float share) { return share > 0 && share <= 1; };
    const auto is_time = [](std::int64_t time, std::int64_t least) {
        return time >= least && time <= limits::duration;
    };
    return federation.workers > 0 && federation.workers <= limits::workers &&
           federation.rounds > 0 && federation.local_epochs > 0 && is_share(federation.fraction) &&
           is_share(federation.quorum) && federation.strategy <= FEDLING_REPLACE &&
           federation.weighting <= FEDLING_EQUALLY && is_time(federation.round_deadline_ms, 0) &&
           is_time(federation.worker_timeout_ms, 1) && is_time(federation.abandon_after_ms, 1) &&
           is_known(codec_of(federation));
}

Names classes_of(const fedling_job& job) noexcept {
    return names_of(job.rules.classes, job.rules.class_count);
}

bool needs_moments(const fedling_job& job) noexcept {
    const fedling_schema_rules& rules = job.rules;
    return job.model.schema == nullptr &&
           (rules.standardize_features || rules.standardize_targets || rules.fill_missing);
}

RowLayout expected_of(const fedling_job& job, Memory& memory) noexcept {
    if (job.model.schema != nullptr) return schema_of(job.model).layout;
    const Architecture architecture = architecture_of(job.model);
    RowLayout layout{.features = architecture.input.values(),
                     .targets = job.rules.regression ? measure(architecture)->output.values() : 0};
    ByteReader classes(
        write_into(memory, [&](ByteWriter& writer) { write_names(writer, classes_of(job)); }));
    decode(classes, layout.classes);
    return layout;
}

/// A `PackedArray` of `value(moments)` for a run of the pooled columns.
template <typename T>
PackedArray<T> per_column(const SummaryView& pooled, std::uint32_t first, std::uint32_t count,
                          Memory& memory, T (*value)(const Moments&)) noexcept {
    const std::span<T> values = memory.take<T>(count);
    for (T& entry : values) entry = value(pooled.moments[first++]);
    return PackedArray<T>(std::span<const T>(values));
}

}  // namespace

fedling_status check(const fedling_job* job) noexcept {
    if (job == nullptr) return FEDLING_BAD_ARGUMENT;
    fedling_sizes sizes;
    if (const fedling_status status = fedling_measure(&job->model, &sizes)) return status;
    const Names classes = classes_of(*job);
    const bool classes_fit = classes.empty() || (!job->rules.regression && are_labels(classes) &&
                                                 classes.size() == classes_for(sizes.outputs));
    const bool sound = classes_fit && is_sound(job->federation) && job->rules.divide_by > 0 &&
                       std::isfinite(job->rules.divide_by) &&
                       (job->recipe != nullptr || job->recipe_bytes == 0) &&
                       job->recipe_bytes <= limits::document_bytes &&
                       !check(settings_of(job->training), architecture_of(job->model));
    return sound ? FEDLING_OK : FEDLING_BAD_SETTINGS;
}

LeaderConfig config_of(const fedling_job& job, Memory& memory) noexcept {
    const fedling_federation& federation = job.federation;
    return {.seed = job.seed,
            .architecture = architecture_of(job.model),
            .training = settings_of(job.training),
            .federation = {.workers = federation.workers,
                           .rounds = federation.rounds,
                           .local_epochs = federation.local_epochs,
                           .fraction = federation.fraction,
                           .strategy = StrategyType{federation.strategy},
                           .weighting = Weighting{federation.weighting},
                           .codec = CodecType{federation.codec},
                           .compact_step = codec_of(federation).step,
                           .quorum = federation.quorum,
                           .round_deadline = federation.round_deadline_ms,
                           .worker_timeout = federation.worker_timeout_ms,
                           .abandon_after = federation.abandon_after_ms},
            .recipe = std::as_bytes(std::span(job.recipe, job.recipe_bytes)),
            .needs_moments = needs_moments(job),
            .expected = expected_of(job, memory),
            .random_start = job.model.parameters == nullptr};
}

std::uint64_t run_digest(const fedling_job& job) noexcept {
    std::uint64_t result = digest(schema_bytes_of(job.model), job.seed);
    const auto add = [&result](const auto&... fields) {
        std::array<std::byte, message::max_bytes> buffer;
        ByteWriter writer(buffer);
        WriteFields{writer}(fields...);
        result = digest(std::span(buffer).first(writer.size()), result);
    };
    const Architecture architecture = architecture_of(job.model);
    const fedling_federation& federation = job.federation;
    const fedling_schema_rules& rules = job.rules;
    add(architecture.input, settings_of(job.training), federation.workers, federation.local_epochs,
        federation.fraction, federation.strategy, federation.weighting, federation.codec,
        federation.compact_step, rules.regression, rules.standardize_features,
        rules.standardize_targets, rules.fill_missing, rules.divide_by);
    for (const Layer& layer : architecture.layers) add(layer);
    for (const char* const name : classes_of(job)) result = digest(bytes_of(name), result);
    if (job.model.parameters == nullptr) return result;
    const std::span parameters(job.model.parameters, measure(architecture)->parameters);
    return digest(std::as_bytes(parameters), result);
}

Bytes make_schema(const fedling_job& job, const RowLayout& expected, const SummaryView& pooled,
                  Memory& memory) noexcept {
    const fedling_schema_rules& rules = job.rules;
    SchemaView schema{.layout = pooled.layout};
    const RowLayout& layout = schema.layout;
    if (!expected.classes.empty()) schema.layout.classes = expected.classes;
    const std::uint32_t outputs = measure(architecture_of(job.model))->output.values();
    if (!rules.regression && layout.classes.size() != classes_for(outputs)) return {};

    const auto standardize = +[](const Moments& column) { return column.standardization(); };
    const Scaling division{.factor = 1 / rules.divide_by};
    if (rules.standardize_features) {
        schema.feature_scalings = per_column(pooled, 0, layout.features, memory, standardize);
    } else if (rules.divide_by != 1) {
        schema.feature_scalings = PackedArray<Scaling>(std::span(&division, 1));
    }
    if (rules.standardize_targets) {
        schema.target_scalings =
            per_column(pooled, layout.features, layout.targets, memory, standardize);
    }
    if (rules.fill_missing) {
        const auto mean = +[](const Moments& column) { return static_cast<float>(column.mean); };
        schema.fills = per_column(pooled, 0, layout.features, memory, mean);
    }
    return write_into(memory, [&](ByteWriter& writer) { encode(writer, schema); });
}

}  // namespace fedling::c_api

fedling_job fedling_default_job() {
    constexpr fedling::FederationSettings usual;
    return {.training = fedling_default_training(),
            .federation = {usual.workers, usual.rounds, usual.local_epochs, usual.fraction,
                           static_cast<std::uint8_t>(usual.strategy),
                           static_cast<std::uint8_t>(usual.weighting), usual.quorum,
                           usual.round_deadline, usual.worker_timeout, usual.abandon_after,
                           static_cast<std::uint8_t>(usual.codec), usual.compact_step},
            .rules = {.divide_by = 1}};
}
