#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/schema.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

#include "data/columns.hpp"
#include "data/terms.hpp"

namespace fedling {
namespace {

constexpr std::uint32_t no_class = UINT32_MAX;

std::vector<std::uint32_t> long_axes(std::span<const std::uint32_t> axes) {
    std::vector<std::uint32_t> result(axes.begin(), axes.end());
    std::erase(result, 1U);
    return result;
}

/// Converts an image. Blocks of a fixed size, copied out of reach of aliasing, are what compilers
/// vectorise at -O2.
void scale_bytes(const std::uint8_t* bytes, Scaling scaling, std::span<float> values) noexcept {
    std::array<std::uint8_t, 16> block{};
    std::size_t done = 0;
    for (; done + block.size() <= values.size(); done += block.size()) {
        std::copy_n(bytes + done, block.size(), block.begin());
        for (std::size_t index = 0; index < block.size(); ++index) {
            values[done + index] = scaling.apply(block[index]);
        }
    }
    for (; done < values.size(); ++done) values[done] = scaling.apply(bytes[done]);
}

InputError misfit() {
    return InputError({.cause = "the schema does not fit the model's inputs and outputs"});
}

void check_features(const Dataset& data, Shape input) {
    const Table& table = data.table();
    const auto found = long_axes(table.shape);
    const auto wanted = long_axes(input.axes());
    if (data.feature_count() == input.values() &&
        (found.size() < 2 || wanted.size() < 2 || found == wanted)) {
        return;
    }
    std::string fix = "change model.input, or check the file";
    if (data.feature_count() == input.values()) {
        fix = "change model.input, or reorder the axes: channels come last";
    } else if (!table.columns.empty()) {
        fix = "change model.input, data.target or data.ignore; the features are " +
              listed(table.columns);
    }
    throw InputError({data.file(), "",
                      fmt::format("has {} features in a row, but the model's input is {}",
                                  describe(table.shape), describe(input.axes())),
                      fix});
}

}  // namespace

void check_shape(const Dataset& data, Shape input) {
    // Only a schema tells how many inputs words and categories make.
    if (data.table().sentences.empty() && data.table().categories.empty()) {
        check_features(data, input);
    }
}

void check_targets(const Dataset& data, Loss loss) {
    for (std::uint32_t row = 0; loss != Loss::mean_squared_error && row < data.size(); ++row) {
        for (const float target : data.targets(row)) {
            if (target >= 0 && target <= 1) continue;
            throw data.error_at(
                row, fmt::format("has a target of {}, but a cross-entropy needs 0 to 1", target),
                "list the classes in data.classes, or use the loss mean_squared_error");
        }
    }
}

DatasetSource::DatasetSource(Dataset data, const Schema& schema, Shape input, std::uint32_t outputs)
    : data_(std::move(data)), inputs_(input.values()) {
    if (outputs != 0) check_roles(schema.columns, schema.targets, data_);
    if (!fits_inputs(schema, inputs_)) {
        check_shape(data_, input);  // The likely cause, and the clearer message.
        throw misfit();
    }
    if (schema.vocabulary.empty()) {
        features_ = inputs_ - category_inputs(schema.categories);
        input_of_category_ = bind_categories(data_, schema, features_);
        bind_features(schema, input);
    } else {
        index_of_word_ = bind_words(data_, schema);
    }
    if (outputs == 0) return;
    if (schema.classes.empty()) {
        bind_targets(schema, outputs);
    } else {
        bind_labels(schema);
    }
    if (!fits_outputs(schema, outputs)) throw misfit();
}

DatasetSource::DatasetSource(Dataset data, const Schema& schema, const Architecture& model,
                             std::uint32_t outputs)
    : DatasetSource(std::move(data), schema, model.input, outputs) {
    const Layer& first = model.layers.front();
    if (first.type != LayerType::embedding || !schema.vocabulary.empty()) return;
    std::vector<float> scratch(inputs_ + outputs);
    for (std::uint32_t row = 0; row < size(); ++row) {
        for (const float index : read_inputs(data_.table_row(row), scratch)) {
            if (index >= 0 && index < static_cast<float>(first.vocabulary) &&
                index == std::trunc(index)) {
                continue;
            }
            throw data_.error_at(
                row,
                fmt::format("gives the embedding {}, but it takes whole numbers from 0 to {}",
                            index, first.vocabulary - 1),
                feature_scalings_.empty() ? "number the tokens from 0, or raise its vocabulary"
                                          : "leave out data.standardize and data.divide_by");
        }
    }
}

void DatasetSource::bind_features(const Schema& schema, Shape input) {
    const Table& table = data_.table();
    const auto columns = std::span(schema.columns).first(schema.columns.empty() ? 0 : features_);
    if (columns.empty() || table.columns.empty()) {
        check_features(data_, features_ == inputs_ ? input : Shape(features_));
    } else if (!std::ranges::equal(columns, table.columns)) {
        feature_order_ = match_columns(columns, table.columns, data_.file());
    }
    feature_scalings_ = schema.feature_scalings;
    fills_ = schema.fills;

    const auto* const floats = std::get_if<std::vector<float>>(&table.features);
    if (floats == nullptr) return;
    is_raw_ = feature_order_.empty() && feature_scalings_.empty() && fills_.empty() &&
              features_ == inputs_;
    const std::size_t width = data_.feature_count();
    for (std::uint32_t row = 0; row < data_.size(); ++row) {
        const float* const values = floats->data() + data_.table_row(row) * width;
        for (std::uint32_t index = 0; index < features_; ++index) {
            const float value = values[feature_order_.empty() ? index : feature_order_[index]];
            if (std::isfinite(value) || (std::isnan(value) && !fills_.empty())) continue;
            throw data_.error_at(row, fmt::format("feature {} is {}", index + 1, value),
                                 R"(give it a value, or train with data.missing set to "mean")");
        }
    }
}

void DatasetSource::bind_labels(const Schema& schema) {
    if (!data_.has_labels()) throw no_targets(data_.file(), Task::classification);
    std::unordered_map<std::string_view, std::uint32_t> indices;
    for (std::uint32_t index = 0; index < schema.classes.size(); ++index) {
        indices.emplace(schema.classes[index], index);
    }
    const Categories& labels = data_.table().labels;
    for (const std::string& name : labels.names) {
        const auto found = indices.find(name);
        class_of_code_.push_back(found == indices.end() ? no_class : found->second);
    }
    for (std::uint32_t row = 0; row < data_.size(); ++row) {
        if (class_of_code_[labels.codes[data_.table_row(row)]] != no_class) continue;
        throw data_.error_at(
            row,
            fmt::format("the label {} is not one of the classes {}", in_quotes(data_.label(row)),
                        listed(schema.classes)),
            "correct it, or list it in data.classes and give it a unit in the last layer");
    }
}

void DatasetSource::bind_targets(const Schema& schema, std::uint32_t outputs) {
    const std::uint32_t count = data_.table().target_count;
    if (count == 0) throw no_targets(data_.file(), Task::regression);
    if (count != outputs) {
        throw InputError({data_.file(), "",
                          fmt::format("has {}, but the model has {}", counted(count, "target"),
                                      counted(outputs, "output")),
                          "name a column for each output in data.target; if the one target holds "
                          "classes, list them in data.classes"});
    }
    target_order_ = target_order(schema.targets, data_);
    target_scalings_ = schema.target_scalings;
    for (std::uint32_t row = 0; row < data_.size(); ++row) {
        if (!std::ranges::all_of(data_.targets(row),
                                 [](float value) { return std::isfinite(value); })) {
            throw data_.error_at(row, "has a target that is not finite",
                                 "correct or remove the row");
        }
    }
}

std::span<const float> DatasetSource::read_features(std::uint32_t table_row,
                                                    std::span<float> scratch) const noexcept {
    const std::size_t first = std::size_t{table_row} * data_.feature_count();
    const std::span<float> values = scratch.first(features_);
    const auto convert = [&](const auto* raw) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            float value = raw[feature_order_.empty() ? index : feature_order_[index]];
            if (std::isnan(value)) value = fills_[index];
            values[index] = scaling_of(feature_scalings_, index).apply(value);
        }
    };
    const auto& features = data_.table().features;
    if (const auto* floats = std::get_if<std::vector<float>>(&features)) {
        if (is_raw_) return {floats->data() + first, inputs_};
        if (feature_order_.empty() && fills_.empty() && feature_scalings_.size() == features_) {
            std::transform(feature_scalings_.begin(), feature_scalings_.end(),
                           floats->data() + first, values.begin(),
                           [](Scaling scaling, float raw) { return scaling.apply(raw); });
        } else {
            convert(floats->data() + first);
        }
    } else if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&features)) {
        if (feature_order_.empty() && feature_scalings_.size() <= 1) {
            scale_bytes(bytes->data() + first, scaling_of(feature_scalings_, 0), values);
        } else {
            convert(bytes->data() + first);
        }
    }
    return values;
}

std::span<const float> DatasetSource::read_inputs(std::uint32_t table_row,
                                                  std::span<float> scratch) const noexcept {
    if (features_ == inputs_) return read_features(table_row, scratch);
    const std::span<float> values = scratch.first(inputs_);
    if (input_of_category_.empty()) {
        write_words(*data_.words(), table_row, index_of_word_, values);
        return values;
    }
    std::ranges::fill(values.subspan(read_features(table_row, scratch).size()), 0.0F);
    for (std::size_t column = 0; column < input_of_category_.size(); ++column) {
        const std::uint32_t code = data_.table().categories[column].codes[table_row];
        const std::uint32_t input = input_of_category_[column][code];
        if (input != no_input) values[input] = 1;
    }
    return values;
}

Bytes DatasetSource::storage_of(std::uint32_t row) const noexcept {
    const std::size_t width = data_.feature_count();
    const auto row_of = [&](const auto* values) {
        return std::as_bytes(std::span(*values).subspan(data_.table_row(row) * width, width));
    };
    const auto& features = data_.table().features;
    const auto* const floats = std::get_if<std::vector<float>>(&features);
    return floats != nullptr ? row_of(floats)
                             : row_of(std::get_if<std::vector<std::uint8_t>>(&features));
}

Sample DatasetSource::read(std::uint32_t row, std::span<float> scratch) const noexcept {
    const std::uint32_t table_row = data_.table_row(row);
    Sample sample{.features = read_inputs(table_row, scratch)};
    if (!class_of_code_.empty()) {
        sample.label = class_of_code_[data_.table().labels.codes[table_row]];
    } else if (!target_order_.empty()) {
        const std::span<const float> raw = data_.targets(row);
        const std::span<float> targets = scratch.subspan(inputs_, target_order_.size());
        for (std::size_t index = 0; index < targets.size(); ++index) {
            targets[index] = scaling_of(target_scalings_, index).apply(raw[target_order_[index]]);
        }
        sample.targets = targets;
    }
    return sample;
}

}  // namespace fedling
