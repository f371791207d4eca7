#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/dataset.hpp>
#include <fedling/support/text.hpp>

#include "data/columns.hpp"

namespace fedling {
namespace {

using Pixels = std::vector<std::uint8_t>;

std::string contents_of(const Dataset& data) {
    const Table& table = data.table();
    const std::size_t features = data.feature_count() + table.categories.size();
    return fmt::format("{}, {} and {}",
                       table.sentences.empty() ? counted(features, "feature") : "sentences",
                       data.has_labels() ? "labels" : counted(table.target_count, "numeric target"),
                       counted(table.groups.size(), "grouping column"));
}

class Concatenation {
public:
    Concatenation(const Dataset& first, bool keeps_bytes) : first_(first) {
        const Table& model = first.table();
        table_ = {.shape = model.shape, .columns = model.columns};
        table_.target_count = model.target_count;
        table_.target_columns = model.target_columns;
        if (keeps_bytes) table_.features = Pixels{};
        for (const Categories& group : model.groups) groups_.emplace_back(group.column);
        for (const Categories& names : model.categories) categories_.emplace_back(names.column);
    }

    void add(const Dataset& part) {
        check_roles(table_.columns, table_.target_columns, part);
        if (contents_of(part) != contents_of(first_) ||
            part.feature_count() != first_.feature_count()) {
            throw InputError({part.file(), "",
                              fmt::format("has {}, but {} has {}", contents_of(part), first_.file(),
                                          contents_of(first_)),
                              "give all files the same columns"});
        }
        const Table& from = part.table();
        const auto features =
            column_order(table_.columns, from.columns, part.feature_count(), part.file());
        const auto targets = target_order(table_.target_columns, part);
        std::vector<float> values(part.feature_count());
        for (std::uint32_t row = 0; row < part.size(); ++row, ++table_.rows) {
            add_place(part, row);
            part.read_features(row, values);
            std::visit(
                [&]<typename Value>(std::vector<Value>& to) {
                    for (const auto column : features)
                        to.push_back(static_cast<Value>(values[column]));
                },
                table_.features);
            for (const auto column : targets) table_.targets.push_back(part.targets(row)[column]);
            if (part.has_labels()) labels_.add(part.label(row));
            add_names(groups_, from.groups, part.table_row(row));
            add_names(categories_, from.categories, part.table_row(row));
            if (!from.sentences.empty())
                table_.sentences.push_back(from.sentences[part.table_row(row)]);
        }
        table_.notes.insert(table_.notes.end(), from.notes.begin(), from.notes.end());
    }

    Dataset finish() {
        table_.labels = labels_.finish();
        for (CategoryBuilder& group : groups_) table_.groups.push_back(group.finish());
        for (CategoryBuilder& names : categories_) table_.categories.push_back(names.finish());
        const Dataset all(std::move(table_));
        return first_.words() == nullptr ? all : all.with_words(first_.words()->rules);
    }

private:
    static void add_names(std::vector<CategoryBuilder>& to, const std::vector<Categories>& from,
                          std::uint32_t row) {
        for (std::size_t index = 0; index < to.size(); ++index) {
            to[index].add(from[index].names[from[index].codes[row]]);
        }
    }

    void add_place(const Dataset& part, std::uint32_t row) {
        const Table& from = part.table();
        const Table::Origin& origin = from.origins[part.origin_of(row)];
        if (row == 0 || part.origin_of(row) != part.origin_of(row - 1)) {
            table_.origins.emplace_back(origin).first_row = table_.rows;
        }
        table_.lines.push_back(part.line_of(row));
    }

    const Dataset& first_;
    Table table_;
    CategoryBuilder labels_;
    std::vector<CategoryBuilder> groups_;
    std::vector<CategoryBuilder> categories_;
};

}  // namespace

Dataset concatenate(std::span<const Dataset> parts) {
    if (parts.size() < 2) return parts.empty() ? Dataset() : parts[0];
    const bool all_bytes = std::ranges::all_of(parts, [](const Dataset& part) {
        return std::holds_alternative<Pixels>(part.table().features);
    });
    Concatenation result(parts[0], all_bytes);
    for (const Dataset& part : parts) result.add(part);
    return result.finish();
}

}  // namespace fedling
