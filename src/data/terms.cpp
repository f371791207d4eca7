#include "data/terms.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <fedling/spec/class_order.hpp>
#include <fedling/support/text.hpp>

#include "data/columns.hpp"

namespace fedling {
namespace {

/// For each of `names`, `first` plus its place in `known`, or else `absent`.
std::vector<std::uint32_t> places_of(std::span<const std::string> names,
                                     std::span<const std::string> known, std::uint32_t first,
                                     std::uint32_t absent) {
    std::unordered_map<std::string_view, std::uint32_t> index(known.size());
    for (const std::string& name : known) index.emplace(name, first++);
    std::vector<std::uint32_t> places;
    places.reserve(names.size());
    for (const std::string& name : names) {
        const auto found = index.find(name);
        places.push_back(found == index.end() ? absent : found->second);
    }
    return places;
}

InputError other_categories(const std::string& file, std::size_t found, std::size_t wanted) {
    return InputError({file, "",
                       fmt::format("has {} of categories, but the model takes {}",
                                   counted(found, "column"), wanted),
                       "use a CSV file with the columns that data.categories names"});
}

}  // namespace

std::uint32_t category_inputs(std::span<const CategoryColumn> categories) noexcept {
    std::size_t inputs = 0;
    for (const CategoryColumn& category : categories) inputs += category.values.size();
    return static_cast<std::uint32_t>(inputs);
}

void add_category_inputs(Schema& schema, std::uint32_t features, bool fills_missing) {
    if (schema.categories.empty()) return;
    const std::size_t inputs = features + category_inputs(schema.categories);
    if (schema.columns.size() == features) {
        for (const auto& [column, values] : schema.categories) {
            for (const std::string& value : values)
                schema.columns.push_back(fmt::format("{}={}", column, value));
        }
    }
    if (!schema.feature_scalings.empty()) {
        schema.feature_scalings.resize(features, Scaling(schema.feature_scalings[0]));
        schema.feature_scalings.resize(inputs);
    }
    if (fills_missing) schema.fills.resize(inputs);
}

std::vector<CategoryColumn> categories_in(const Table& table) {
    std::vector<CategoryColumn> categories;
    for (const Categories& column : table.categories) {
        auto& values = categories.emplace_back(CategoryColumn{column.column, column.names}).values;
        std::erase(values, "");
        std::ranges::sort(values, class_precedes);
    }
    return categories;
}

std::vector<CategoryColumn> choose_categories(const DataSummary& summary,
                                              const SchemaRules& rules) {
    std::vector<CategoryColumn> categories = summary.categories;
    if (categories.size() != rules.categories.size() && !rules.categories.empty()) {
        throw other_categories(summary.file, categories.size(), rules.categories.size());
    }
    for (std::size_t index = 0; index < rules.categories.size(); ++index) {
        const std::vector<std::string>& listed = rules.categories[index].values;
        if (!listed.empty()) categories[index].values.clear();
        for (const std::string& value : listed) {
            categories[index].values.push_back(canonical_label(value));
        }
    }
    const std::uint32_t inputs = summary.features + category_inputs(categories);
    if (categories.empty() || rules.inputs == 0 || inputs == rules.inputs) return categories;
    std::string parts = counted(summary.features, "numeric feature");
    for (const auto& [column, values] : categories) {
        parts += fmt::format(", {} for {} ({})", values.size(), in_quotes(column), listed(values));
    }
    throw InputError(
        {summary.file, "",
         fmt::format("needs {}, but the model has {}: {}", counted(inputs, "input"), rules.inputs,
                     parts),
         fmt::format("set model.input to [{}], or list the values in data.categories", inputs)});
}

std::vector<std::string> choose_vocabulary(const DataSummary& summary, const TextRules& rules) {
    if (!rules.vocabulary.empty()) return read_vocabulary(rules);
    std::vector<std::string> vocabulary;
    for (WordCount& entry : commonest(summary.words, rules.words.value_or(UINT32_MAX))) {
        vocabulary.push_back(std::move(entry.word));
    }
    if (!vocabulary.empty()) return vocabulary;
    throw InputError({summary.file, "", "gives no words for a vocabulary",
                      "check data.text.column; for workers with few rows, name a word list in "
                      "data.text.vocabulary, or lower data.text.min_rows_to_share"});
}

std::vector<std::uint32_t> bind_words(const Dataset& data, const Schema& schema) {
    if (data.words() == nullptr) {
        throw InputError({data.file(), "", "has no sentences, but the model reads text",
                          "give it a CSV file with the column of data.text"});
    }
    return places_of(data.words()->names, schema.vocabulary, 1, 0);
}

std::vector<std::vector<std::uint32_t>> bind_categories(const Dataset& data, const Schema& schema,
                                                        std::uint32_t first_input) {
    const std::vector<Categories>& found = data.table().categories;
    if (found.size() != schema.categories.size()) {
        throw other_categories(data.file(), found.size(), schema.categories.size());
    }
    std::vector<std::vector<std::uint32_t>> inputs;
    for (const CategoryColumn& known : schema.categories) {
        const Categories& column = found[inputs.size()];
        inputs.push_back(places_of(column.names, known.values, first_input, no_input));
        first_input += static_cast<std::uint32_t>(known.values.size());
        for (std::uint32_t row = 0; schema.fills.empty() && row < data.size(); ++row) {
            const std::uint32_t code = column.codes[data.table_row(row)];
            if (inputs.back()[code] != no_input || column.names[code].empty()) continue;
            throw data.error_at(
                row,
                fmt::format("{} is not a known value of {}, which are {}",
                            in_quotes(column.names[code]), in_quotes(known.column),
                            listed(known.values)),
                R"(correct it, or train with it listed in data.categories, or with data.missing set to "mean")");
        }
    }
    return inputs;
}

void write_words(const Words& words, std::uint32_t table_row,
                 std::span<const std::uint32_t> indices, std::span<float> values) noexcept {
    auto end = values.begin();
    for (const std::uint32_t code : words.of(table_row)) {
        if (end != values.end() && indices[code] != 0) *end++ = static_cast<float>(indices[code]);
    }
    std::fill(end, values.end(), 0.0F);
    if (words.rules.pad == Pad::start) std::rotate(values.begin(), end, values.end());
}

}  // namespace fedling
