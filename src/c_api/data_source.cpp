#include "c_api/data_source.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fedling/spec/limits.hpp>

#include "c_api/model.hpp"

namespace fedling::c_api {
namespace {

/// Unnamed columns are taken as they come, and a single one cannot be confused with another.
bool in_order(Names names, LabelList wanted) noexcept {
    if (names.size() < 2 || wanted.empty()) return true;
    if (names.size() != wanted.size()) return false;
    const char* const* name = names.data();
    for (const std::string_view label : wanted) {
        if (label != *name++) return false;
    }
    return true;
}

bool in_order(const fedling_data& data, const RowLayout& layout) noexcept {
    return in_order(names_of(data.columns, data.features), layout.columns) &&
           in_order(names_of(data.target_columns, data.targets), layout.target_columns);
}

/// Returns false unless the names are those wanted, each once. `taken` starts as zeros.
bool find_places(Names names, LabelList wanted, std::uint32_t first,
                 std::span<std::uint32_t> places, std::span<float> taken) noexcept {
    const bool ordered = in_order(names, wanted);
    LabelFinder finder(wanted);
    for (std::uint32_t column = 0; column < places.size(); ++column) {
        const auto place = ordered ? column : finder.index_of(names[column]);
        if (!place || std::exchange(taken[first + *place], 1.0F) != 0) return false;
        places[column] = first + *place;
    }
    return true;
}

/// It needs no floating-point unit.
bool is_finite(float value) noexcept {
    return std::bit_cast<std::uint32_t>(value) << 1 < 0xFF00'0000U;
}

}  // namespace

bool are_labels(Names names) noexcept {
    return std::all_of(names.begin(), names.end(), [](const char* name) {
        return name != nullptr && std::string_view(name).size() <= limits::label_bytes;
    });
}

bool is_sound(const fedling_data* data) noexcept {
    if (data == nullptr || data->rows == 0 || data->rows > limits::rows ||
        data->features > limits::layer_values || data->targets > limits::layer_values ||
        data->class_count > limits::classes || (data->targets == 0) == (data->class_count == 0) ||
        (data->class_count != 0 && data->classes == nullptr)) {
        return false;
    }
    const bool has_arrays =
        (data->floats == nullptr) != (data->bytes == nullptr) &&
        (data->targets == 0 ? data->labels != nullptr : data->target_values != nullptr);
    const bool has_callback =
        data->read != nullptr && data->floats == nullptr && data->bytes == nullptr;
    return (has_callback || (has_arrays && data->read == nullptr)) &&
           are_labels(names_of(data->classes, data->class_count)) &&
           are_labels(names_of(data->columns, data->features)) &&
           are_labels(names_of(data->target_columns, std::max<std::uint32_t>(data->targets, 1)));
}

bool is_ready(const fedling_data& data, const SchemaView& schema) noexcept {
    return data.floats != nullptr && schema.feature_scalings.empty() &&
           schema.target_scalings.empty() && schema.fills.empty() && in_order(data, schema.layout);
}

std::uint32_t read_raw(const fedling_data& data, std::uint32_t row, float* values) noexcept {
    if (data.read != nullptr) return data.read(data.context, row, values);
    const std::size_t first = std::size_t{row} * data.features;
    if (data.floats != nullptr) {
        for (const float value : std::span(data.floats + first, data.features)) *values++ = value;
    } else {
        values = std::copy_n(data.bytes + first, data.features, values);
    }
    if (data.targets == 0) return data.labels == nullptr ? 0 : data.labels[row];
    std::copy_n(data.target_values + std::size_t{row} * data.targets, data.targets, values);
    return 0;
}

Scaling scaling_at(const PackedArray<Scaling>& scalings, std::uint32_t column) noexcept {
    return scalings.empty() ? Scaling{} : scalings[scalings.size() == 1 ? 0 : column];
}

DataSource::DataSource(const fedling_data& data, const SchemaView& schema) noexcept
    : data_(&data),
      classes_(schema.layout.classes),
      feature_scalings_(schema.feature_scalings),
      target_scalings_(schema.target_scalings),
      fills_(schema.fills),
      is_ready_(is_ready(data, schema)) {}

fedling_status DataSource::bind(const RowLayout& layout, const Plan& plan,
                                Memory& memory) noexcept {
    const bool has_schema = layout.features != 0;
    const bool targets_fit = has_schema            ? data_->targets == layout.targets
                             : data_->targets == 0 ? data_->class_count <= classes_for(plan.outputs)
                                                   : data_->targets == plan.outputs;
    if (data_->features != plan.inputs || !targets_fit) return FEDLING_DATA_MISMATCH;
    LabelFinder finder(classes_);
    for (const char* const name : names_of(data_->classes, data_->class_count)) {
        if (has_schema && !finder.index_of(name)) return FEDLING_DATA_MISMATCH;
    }
    return in_order(*data_, layout) ? FEDLING_OK : order_columns(layout, memory);
}

fedling_status DataSource::order_columns(const RowLayout& layout, Memory& memory) noexcept {
    const Names features = names_of(data_->columns, data_->features);
    const Names targets = names_of(data_->target_columns, data_->targets);
    const std::size_t width = data_->features + data_->targets;
    const auto places = memory.take<std::uint32_t>(2 * width);
    if (!memory.fits()) return FEDLING_OUT_OF_MEMORY;
    places_ = places.data();
    const std::span taken(reinterpret_cast<float*>(places_ + width), width);
    std::fill(taken.begin(), taken.end(), 0.0F);
    const bool found =
        find_places(features, layout.columns, 0, places.first(data_->features), taken) &&
        find_places(targets, layout.target_columns, data_->features,
                    places.subspan(data_->features, data_->targets), taken);
    return found ? FEDLING_OK : FEDLING_DATA_MISMATCH;
}

std::uint32_t DataSource::read_in_order(std::uint32_t row, float* values) const noexcept {
    if (places_ == nullptr) return read_raw(*data_, row, values);
    const std::size_t width = data_->features + data_->targets;
    auto* const raw = reinterpret_cast<float*>(places_ + width);
    const std::uint32_t label = read_raw(*data_, row, raw);
    for (std::size_t column = 0; column < width; ++column) values[places_[column]] = raw[column];
    return label;
}

void DataSource::prepare(std::span<float> values, const PackedArray<Scaling>& scalings,
                         const PackedArray<float>& fills) const noexcept {
    for (float& value : values) {
        if (is_finite(value)) continue;
        const bool can_fill = std::isnan(value) && !fills.empty();
        value = can_fill ? fills[static_cast<std::uint32_t>(&value - values.data())] : 0;
        met_bad_row_ |= !can_fill;
    }
    if (scalings.size() == 1) {
        const Scaling scaling = scalings[0];
        for (float& value : values) value = scaling.apply(value);
        return;
    }
    for (std::uint32_t column = 0; column < scalings.size() && !values.empty(); ++column) {
        values[column] = scalings[column].apply(values[column]);
    }
}

/// A search costs less than the class's share of the last layer, and a table would cost memory.
std::uint32_t DataSource::class_of(std::uint32_t label) const noexcept {
    if (data_->class_count == 0) return 0;
    if (label >= data_->class_count) {
        met_bad_row_ = true;
        return 0;
    }
    return LabelFinder(classes_).index_of(data_->classes[label]).value_or(label);
}

Sample DataSource::read_in_place(std::uint32_t row) const noexcept {
    const auto checked = [&](const float* rows, std::size_t width) {
        const std::span values(rows + row * width, width);
        for (const float value : values) {
            if (!is_finite(value)) met_bad_row_ = true;
        }
        return values;
    };
    return {checked(data_->floats, data_->features), checked(data_->target_values, data_->targets),
            data_->class_count == 0 ? 0 : class_of(data_->labels[row])};
}

Sample DataSource::read(std::uint32_t row, std::span<float> scratch) const noexcept {
    if (is_ready_) return read_in_place(row);
    const std::span<float> features = scratch.first(data_->features);
    if (data_->bytes != nullptr && data_->labels != nullptr && data_->targets == 0 &&
        places_ == nullptr && feature_scalings_.size() <= 1) {
        // Images take one pass.
        const Scaling scaling = scaling_at(feature_scalings_, 0);
        const std::uint8_t* pixel = data_->bytes + row * features.size();
        for (float& value : features) value = scaling.apply(*pixel++);
        return {.features = features, .label = class_of(data_->labels[row])};
    }
    const std::span<float> targets = scratch.subspan(data_->features, data_->targets);
    const std::uint32_t label = read_in_order(row, scratch.data());
    prepare(features, feature_scalings_, fills_);
    if (!targets.empty()) prepare(targets, target_scalings_, {});
    return {features, targets, class_of(label)};
}

}  // namespace fedling::c_api
