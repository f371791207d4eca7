#include "lab/central.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fedling/data/arrays.hpp>
#include <fedling/runtime/train.hpp>

namespace fedling {
namespace {

using Party = ComputationMeter::Party;

/// Rows with their words and categories as numbers, and their features not yet scaled.
struct PlainRows {
    std::vector<float> features;
    std::vector<std::int64_t> labels;
    std::vector<float> targets;
};

PlainRows plain_rows(const Job& job, const Dataset& rows, Schema schema) {
    const std::uint32_t inputs = job.model.input.values();
    const std::uint32_t outputs = measure(job.model.architecture())->output.values();
    schema.feature_scalings.clear();
    const DatasetSource source(rows, schema, job.model.input, outputs);
    std::vector<float> scratch(inputs + outputs);
    PlainRows plain;
    plain.features.reserve(std::size_t{source.size()} * inputs);
    for (std::uint32_t row = 0; row < source.size(); ++row) {
        const Sample sample = source.read(row, scratch);
        plain.features.insert(plain.features.end(), sample.features.begin(), sample.features.end());
        plain.targets.insert(plain.targets.end(), sample.targets.begin(), sample.targets.end());
        if (sample.targets.empty()) plain.labels.push_back(sample.label);
    }
    return plain;
}

/// How one column is sent: as a number of steps above its lowest value.
class ColumnCode {
public:
    void cover(float value) noexcept {
        low_ = std::min<double>(low_, value);
        high_ = std::max<double>(high_, value);
        is_whole_ = is_whole_ && value == std::floor(value);
    }

    void settle() noexcept {
        constexpr double most_whole_steps = 1 << 24;
        const double range = high_ - low_;
        const bool is_exact = range == 0 || (is_whole_ && range <= most_whole_steps);
        steps_ = is_exact ? static_cast<std::uint32_t>(range) : UINT16_MAX;
        step_ = is_exact ? 1 : range / steps_;
    }

    [[nodiscard]] int bits() const noexcept { return static_cast<int>(std::bit_width(steps_)); }
    [[nodiscard]] std::uint64_t encode(float value) const noexcept {
        return static_cast<std::uint64_t>(std::llround((value - low_) / step_));
    }
    [[nodiscard]] float decode(std::uint64_t level) const noexcept {
        return static_cast<float>(low_ +
                                  step_ * std::min<double>(static_cast<double>(level), steps_));
    }

private:
    double low_ = HUGE_VAL;
    double high_ = -HUGE_VAL;
    double step_ = 1;
    std::uint32_t steps_ = 0;
    bool is_whole_ = true;
};

/// Calls `visit(value, its column's code)` for each value in turn.
void for_each_value(std::span<float> values, std::span<ColumnCode> codes, auto visit) {
    for (std::size_t first = 0; first < values.size(); first += codes.size()) {
        for (std::size_t column = 0; column < codes.size(); ++column) {
            visit(values[first + column], codes[column]);
        }
    }
}

std::vector<std::byte> pack(std::span<float> values, std::span<ColumnCode> codes) {
    std::vector<std::byte> bytes;
    std::uint64_t pending = 0;
    int bits = 0;
    for_each_value(values, codes, [&](float value, const ColumnCode& code) {
        pending |= code.encode(value) << bits;
        for (bits += code.bits(); bits >= 8; bits -= 8, pending >>= 8) {
            bytes.push_back(static_cast<std::byte>(pending));
        }
    });
    if (bits > 0) bytes.push_back(static_cast<std::byte>(pending));
    return bytes;
}

void unpack(Bytes bytes, std::span<float> values, std::span<ColumnCode> codes) {
    ByteReader reader(bytes);
    std::uint64_t pending = 0;
    int bits = 0;
    for_each_value(values, codes, [&](float& value, const ColumnCode& code) {
        for (; bits < code.bits(); bits += 8) {
            pending |= std::uint64_t{reader.read<std::uint8_t>()} << bits;
        }
        value = code.decode(pending & ((std::uint64_t{1} << code.bits()) - 1));
        pending >>= code.bits();
        bits -= code.bits();
    });
}

/// Leaves the features as they arrive.
void send_rows(Air& air, PlainRows& rows, std::size_t columns, std::size_t classes) {
    std::vector<ColumnCode> codes(columns);
    for_each_value(rows.features, codes, [](float value, ColumnCode& code) { code.cover(value); });
    for (ColumnCode& code : codes) code.settle();
    std::vector<std::byte> values = pack(rows.features, codes);

    // Only the size matters of what arrives intact: each column's range, and the answers.
    const std::size_t label_bits = rows.labels.size() * std::bit_width(classes - 1);
    std::vector<std::byte> intact((2 * columns + rows.targets.size()) * sizeof(float) +
                                  (label_bits + 7) / 8);
    air.send(Role::worker, 0, intact);
    air.send(Role::worker, 0, values);
    air.expose(values);
    unpack(values, rows.features, codes);
}

/// Scales the features in place, and returns a copy of the rows.
Dataset scale(PlainRows& rows, std::size_t columns, const Schema& schema) {
    for (std::size_t index = 0; index < rows.features.size(); ++index) {
        float& value = rows.features[index];
        value = scaling_of(schema.feature_scalings, index % columns).apply(value);
    }
    const std::size_t count = rows.features.size() / columns;
    return rows.labels.empty() ? make_dataset(count, rows.features, rows.targets)
                               : make_dataset(count, rows.features, rows.labels);
}

/// The job, for rows that are ready for its model and whose classes are numbered.
Job without_preprocessing(const Job& job, std::size_t classes) {
    Job plain{.seed = job.seed,
              .model = job.model,
              .training = job.training,
              .source = job.source,
              .base = job.base};
    for (std::size_t index = 0; index < classes; ++index) {
        plain.data.classes.push_back(std::to_string(index));
    }
    if (plain.base) plain.base->schema = {.classes = plain.data.classes};
    return plain;
}

}  // namespace

CentralRun train_centrally(Air& air, const Job& job, const Split& data) {
    const SchemaRules rules = schema_rules(job);
    const Schema schema = make_schema(summarize(data.train, rules.needs_moments()), rules);
    const std::size_t columns = job.model.input.values();
    PlainRows plain = plain_rows(job, data.train, schema);
    Split ready;
    if (!data.validation.empty()) {
        PlainRows validation = plain_rows(job, data.validation, schema);
        ready.validation = scale(validation, columns, schema);
    }
    air.meter().charge(Party::neither);

    send_rows(air, plain, columns, schema.classes.size());
    ready.train = scale(plain, columns, schema);
    const TrainResult result =
        train(without_preprocessing(job, schema.classes.size()), ready, {.threads = 1});
    air.meter().charge(Party::leader);
    return {Model(job, schema, result.model.contents().parameters), std::move(plain.features)};
}

}  // namespace fedling
