#include <fedling/data/schema.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <fedling/spec/class_order.hpp>
#include <fedling/support/text.hpp>

#include "data/columns.hpp"
#include "data/terms.hpp"
#include "data/words.hpp"

namespace fedling {
namespace {

/// Two passes, for the mean and then the deviations: as exact as Welford's method, without its
/// division for every value. With an array for each sum, and no branch, the loops vectorise.
std::vector<Moments> moments_of(std::uint32_t rows, std::size_t width, const auto& row_values) {
    const auto for_each_value = [&](const auto& visit) {
        for (std::uint32_t row = 0; row < rows; ++row) {
            const float* const values = row_values(row).data();
            for (std::size_t column = 0; column < width; ++column) {
                const bool is_known = std::isfinite(values[column]);
                visit(column, is_known ? values[column] : 0.0F, is_known ? 1.0F : 0.0F);
            }
        }
    };
    std::vector<double> counts(width);
    std::vector<double> means(width);
    std::vector<double> squares(width);
    for_each_value([&](std::size_t column, double value, double weight) {
        counts[column] += weight;
        means[column] += value;
    });
    for (std::size_t column = 0; column < width; ++column) {
        means[column] /= std::max(counts[column], 1.0);
    }
    for_each_value([&](std::size_t column, double value, double weight) {
        const double deviation = weight * (value - means[column]);
        squares[column] += deviation * deviation;
    });
    std::vector<Moments> moments(width);
    for (std::size_t column = 0; column < width; ++column) {
        moments[column] = {static_cast<std::uint64_t>(counts[column]), means[column],
                           squares[column]};
    }
    return moments;
}

std::vector<std::string> classes_in(const Dataset& data) {
    const Categories& labels = data.table().labels;
    std::vector<bool> seen(labels.names.size());
    std::vector<std::string> classes;
    for (std::uint32_t row = 0; data.has_labels() && row < data.size(); ++row) {
        const std::uint32_t code = labels.codes[data.table_row(row)];
        if (!seen[code]) classes.push_back(labels.names[code]);
        seen[code] = true;
    }
    std::ranges::sort(classes, class_precedes);
    return classes;
}

std::vector<std::string> choose_classes(const DataSummary& summary, const SchemaRules& rules) {
    if (!rules.classes.empty()) return rules.classes;
    if (summary.classes.empty()) throw no_targets(summary.file, Task::classification);
    const std::size_t expected = class_count(rules.outputs);
    if (summary.classes.size() == expected) return summary.classes;
    const std::string units =
        fmt::format("give the last layer {}", counted(summary.classes.size(), "unit"));
    throw InputError(
        {summary.file, "",
         fmt::format("has {} ({}), but the model's last layer is for {}",
                     counted(summary.classes.size(), "class"), listed(summary.classes), expected),
         summary.classes.size() < expected
             ? "list all the classes in data.classes, or " + units
             : "check data.target and the labels' spelling, or " + units});
}

std::vector<Scaling> standardizations(const std::vector<Moments>& moments) {
    std::vector<Scaling> scalings(moments.size());
    std::ranges::transform(moments, scalings.begin(), &Moments::standardization);
    return scalings;
}

std::vector<float> means_of(const DataSummary& summary) {
    std::vector<float> means;
    for (const Moments& column : summary.feature_moments) {
        if (column.count == 0) {
            const std::size_t index = means.size();
            const std::string name = index < summary.columns.size()
                                         ? in_quotes(summary.columns[index])
                                         : std::to_string(index + 1);
            throw InputError({summary.file, "",
                              fmt::format("feature {} has no value in any training row", name),
                              "list its column in data.ignore"});
        }
        means.push_back(static_cast<float>(column.mean));
    }
    return means;
}

/// Rows in memory, or a test file, may have the columns of a base model in another order.
DataSummary in_base_order(DataSummary summary, const SchemaRules& rules) {
    if (!rules.inherited || rules.inherited->columns.size() < summary.features) return summary;
    const auto known = std::span(rules.inherited->columns).first(summary.features);
    if (!std::ranges::is_permutation(known, summary.columns)) return summary;
    const std::vector<std::uint32_t> order = match_columns(known, summary.columns, summary.file);
    const std::vector<Moments> moments = summary.feature_moments;
    for (std::size_t index = 0; index < moments.size(); ++index) {
        summary.feature_moments[index] = moments[order[index]];
    }
    summary.columns.assign(known.begin(), known.end());
    return summary;
}

Schema schema_of_inputs(const DataSummary& summary, const SchemaRules& rules) {
    const Schema base = rules.inherited.value_or(Schema{});
    if (!base.vocabulary.empty()) return {.vocabulary = base.vocabulary};
    if (rules.text) return {.vocabulary = choose_vocabulary(summary, *rules.text)};
    Schema schema{.columns = summary.columns,
                  .feature_scalings = base.feature_scalings,
                  .categories = choose_categories(summary, rules)};
    if (rules.standardize_features) {
        schema.feature_scalings = standardizations(summary.feature_moments);
    } else if (rules.divide_by != 1) {
        schema.feature_scalings = {{.factor = 1 / rules.divide_by}};
    }
    if (rules.fill_missing) schema.fills = means_of(summary);
    add_category_inputs(schema, summary.features, rules.fill_missing);
    return schema;
}

bool is_empty_or(const auto& list, std::size_t size) {
    return list.empty() || list.size() == size;
}

}  // namespace

bool fits_inputs(const Schema& schema, std::uint32_t inputs) noexcept {
    return category_inputs(schema.categories) <= inputs && is_empty_or(schema.columns, inputs) &&
           is_empty_or(schema.fills, inputs) &&
           (schema.feature_scalings.size() == 1 || is_empty_or(schema.feature_scalings, inputs));
}

bool fits_outputs(const Schema& schema, std::uint32_t outputs) noexcept {
    if (!schema.classes.empty()) {
        return schema.classes.size() == class_count(outputs) && schema.target_scalings.empty();
    }
    return is_empty_or(schema.targets, outputs) &&
           (schema.target_scalings.size() == 1 || is_empty_or(schema.target_scalings, outputs));
}

DataSummary summarize(const Dataset& data, bool with_moments) {
    DataSummary summary{.file = data.file(),
                        .rows = data.size(),
                        .columns = data.table().columns,
                        .targets = data.table().target_columns,
                        .classes = classes_in(data),
                        .features = data.feature_count(),
                        .categories = categories_in(data.table())};
    if (data.words() != nullptr) summary.words = count_words(data);
    if (!with_moments) return summary;
    std::vector<float> features(data.feature_count());
    summary.feature_moments = moments_of(data.size(), features.size(), [&](std::uint32_t row) {
        data.read_features(row, features);
        return std::span(features);
    });
    summary.target_moments = moments_of(data.size(), data.table().target_count,
                                        [&](std::uint32_t row) { return data.targets(row); });
    return summary;
}

Schema make_schema(const DataSummary& summary, const SchemaRules& rules) {
    Schema schema = schema_of_inputs(in_base_order(summary, rules), rules);
    schema.targets = summary.targets;
    if (rules.inherited) schema.target_scalings = rules.inherited->target_scalings;
    if (rules.task == Task::classification) schema.classes = choose_classes(summary, rules);
    if (rules.standardize_targets && schema.target_scalings.empty())
        schema.target_scalings = standardizations(summary.target_moments);
    return schema;
}

}  // namespace fedling
