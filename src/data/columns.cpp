#include "data/columns.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "data/cleaning.hpp"
#include "data/numbers.hpp"

namespace fedling {
namespace {

/// Finds columns by name, in any letter case, or by number.
class ColumnIndex {
public:
    ColumnIndex(std::span<const std::string> names, std::uint32_t width) : width_(width) {
        for (std::uint32_t index = 0; index < names.size(); ++index) {
            if (!names[index].empty()) indices_.emplace(names[index], index);
        }
    }

    [[nodiscard]] std::optional<std::uint32_t> by_name(std::string_view name) const {
        auto found = indices_.find(name);
        if (found == indices_.end()) found = indices_.find(folded(trim(name)));
        return found == indices_.end() ? std::nullopt : std::optional(found->second);
    }

    [[nodiscard]] std::optional<std::uint32_t> find(std::string_view wanted) const {
        if (const auto index = by_name(wanted)) return index;
        const std::uint32_t number = parse_count(wanted).value_or(0);
        return number >= 1 && number <= width_ ? std::optional(number - 1) : std::nullopt;
    }

private:
    std::uint32_t width_;
    std::unordered_map<std::string_view, std::uint32_t> indices_;
};

InputError no_column(const std::string& wanted, std::string_view key,
                     std::span<const std::string> names, std::size_t width,
                     const std::string& file) {
    const std::string cause = fmt::format("has no column {} for {}", in_quotes(wanted), key);
    if (!names.empty()) return InputError({file, "", cause, suggestion(wanted, names)});
    return InputError({file, "", cause + ", since its columns have no names",
                       fmt::format("add a header, list the names in data.columns, or set "
                                   "{} to a number from 1 to {}",
                                   key, width)});
}

std::vector<std::uint32_t> indices_of(const std::vector<bool>& chosen) {
    std::vector<std::uint32_t> indices;
    for (std::uint32_t index = 0; index < chosen.size(); ++index) {
        if (chosen[index]) indices.push_back(index);
    }
    return indices;
}

/// The columns that may be features or the default target.
std::vector<bool> usable_columns(const ColumnIndex& index, std::span<const std::string> names,
                                 std::uint32_t width, const ReadRules& rules) {
    std::vector<bool> usable(width, true);
    for (std::size_t column = 0; column < names.size(); ++column) {
        usable[column] = !names[column].empty();
    }
    if (width == rules.inputs && names.empty()) return usable;  // Only the features are left.
    for (const std::string& name : rules.ignore) {
        if (const auto column = index.find(name)) usable[*column] = false;
    }
    return usable;
}

void check_distinct(const ColumnPlan& plan, std::uint32_t width, const std::string& file) {
    std::vector<bool> used(width);
    std::vector<std::uint32_t> terms;
    if (plan.text) terms.push_back(*plan.text);
    for (const ColumnPlan::Group& category : plan.categories) terms.push_back(category.column);
    for (const auto* columns : {&plan.features, &plan.targets, &std::as_const(terms)}) {
        for (const std::uint32_t column : *columns) {
            if (used[column]) {
                throw InputError(
                    {file, "", fmt::format("column {} is used twice", column + 1),
                     "check data.target, data.features, data.categories and data.text"});
            }
            used[column] = true;
        }
    }
}

/// A plan of the columns that hold words or categories, which are then not `usable` as numbers.
ColumnPlan plan_terms(const ColumnIndex& index, std::span<const std::string> names,
                      const ReadRules& rules, const std::string& file, std::vector<bool>& usable) {
    const auto take = [&](const std::string& name, std::string_view key) {
        const auto column = index.find(name);
        if (!column) throw no_column(name, key, names, usable.size(), file);
        usable[*column] = false;
        return *column;
    };
    ColumnPlan plan;
    if (rules.text) plan.text = take(rules.text->column, "data.text.column");
    for (const CategoryColumn& category : rules.categories) {
        const std::uint32_t column = take(category.column, "data.categories");
        const bool is_named = !names.empty() && !names[column].empty();
        plan.categories.push_back({is_named ? names[column] : category.column, column});
    }
    return plan;
}

void plan_features(ColumnPlan& plan, std::span<const std::string> names, const ReadRules& rules,
                   const std::vector<bool>& usable, const std::string& file) {
    const bool by_name = !rules.features.empty() && !names.empty();
    plan.features = by_name ? match_columns(rules.features, names, file) : indices_of(usable);
    // `features` may list the categories too.
    for (const ColumnPlan::Group& category : plan.categories) {
        std::erase(plan.features, category.column);
    }
}

/// A file to predict for may lack its target, and then each later column has another number.
void check_numbering(std::uint32_t width, const ReadRules& rules, const std::string& file) {
    if (rules.inputs == 0 || (width == rules.inputs && rules.categories.empty())) return;
    std::size_t all = rules.inputs + rules.categories.size() + rules.target.size();
    std::uint32_t last = 0;
    for (const std::string& name : rules.ignore) {
        const auto number = parse_count(name);
        if (number) ++all;
        last = std::max(last, number.value_or(0));
    }
    for (const CategoryColumn& category : rules.categories) {
        last = std::max(last, parse_count(category.column).value_or(0));
    }
    const auto is_earlier = [last](const std::string& target) {
        return parse_count(target).value_or(last) < last;
    };
    if (width < all && std::ranges::any_of(rules.target, is_earlier))
        throw shifted_columns(file, "", width, all);
}

}  // namespace

ColumnPlan plan_columns(std::span<const std::string> names, std::uint32_t width,
                        const ReadRules& rules, Content content, const std::string& file) {
    if (names.empty() && rules.purpose == Purpose::predicting) check_numbering(width, rules, file);
    const ColumnIndex index(names, width);
    std::vector<bool> usable = usable_columns(index, names, width, rules);
    ColumnPlan plan = plan_terms(index, names, rules, file, usable);
    const std::vector<std::uint32_t> candidates = indices_of(usable);
    const bool wants_targets = content != Content::features && rules.purpose != Purpose::predicting;
    const bool only_features =
        candidates.size() == rules.inputs &&
        (!wants_targets || (content == Content::both && names.empty() && rules.target.empty()));

    for (const std::string& name : rules.target) {
        const auto column = only_features ? index.by_name(name) : index.find(name);
        if (column) plan.targets.push_back(*column);
        if (!column && wants_targets && content == Content::both) {
            throw no_column(name, "data.target", names, width, file);
        }
    }
    if (content == Content::targets && plan.targets.empty()) plan.targets = candidates;
    if (content == Content::both && rules.target.empty() && !only_features && !candidates.empty()) {
        plan.targets = {candidates.back()};
    }
    for (const std::uint32_t column : plan.targets) usable[column] = false;
    if (!wants_targets) plan.targets.clear();
    plan.has_labels = rules.task == Task::classification && plan.targets.size() == 1;

    if (content != Content::targets) {
        if (!plan.text) plan_features(plan, names, rules, usable, file);
        for (const std::string& name : rules.groups) {
            if (const auto column = index.find(name)) plan.groups.push_back({name, *column});
        }
    }
    check_distinct(plan, width, file);
    return plan;
}

std::vector<std::uint32_t> match_columns(std::span<const std::string> wanted,
                                         std::span<const std::string> present,
                                         const std::string& file) {
    const ColumnIndex index(present, 0);
    std::vector<std::uint32_t> order;
    for (const std::string& name : wanted) {
        const auto column = index.by_name(name);
        if (!column) {
            throw InputError({file, "", fmt::format("has no column {}", in_quotes(name)),
                              fmt::format("give it the columns {}; it has {}", listed(wanted),
                                          listed(present))});
        }
        order.push_back(*column);
    }
    return order;
}

std::vector<std::uint32_t> column_order(std::span<const std::string> wanted,
                                        std::span<const std::string> present, std::uint32_t count,
                                        const std::string& file) {
    if (!wanted.empty() && !present.empty()) return match_columns(wanted, present, file);
    return indices_of(std::vector<bool>(count, true));
}

std::vector<std::uint32_t> target_order(std::span<const std::string> wanted, const Dataset& data) {
    const Table& table = data.table();
    if (table.target_count == 0) return {};
    return column_order(wanted, table.target_columns, table.target_count, data.file());
}

void check_roles(std::span<const std::string> features, std::span<const std::string> targets,
                 const Dataset& data) {
    const Table& table = data.table();
    const std::vector<std::string>& taken = table.target_columns;
    if (targets.size() != 1 || taken.size() != 1 || taken[0] == targets[0] ||
        !table.origins[0].labels_file.empty()) {
        return;
    }
    const auto has_target = [&](const std::vector<std::string>& columns) {
        return std::ranges::count(columns, targets[0]) > 0;
    };
    const bool took_feature = std::ranges::count(features, taken[0]) > 0;
    if (!took_feature && !has_target(table.columns) && !has_target(table.possible_targets)) return;
    throw InputError({data.file(), "",
                      fmt::format("has {} in the target's place, where the training rows have {}",
                                  in_quotes(taken[0]), in_quotes(targets[0])),
                      fmt::format("set data.target to {}", in_quotes(targets[0]))});
}

InputError shifted_columns(const std::string& file, const std::string& place, std::size_t found,
                           std::size_t wanted) {
    return InputError(
        {file, place,
         fmt::format("has {} of the {} and no header, so it is not clear which is which", found,
                     counted(wanted, "column")),
         "keep every column of the training file; the target's cells may be empty"});
}

InputError not_utf8(const std::string& file, const std::string& place) {
    return InputError({file, place, "is not UTF-8 text",
                       R"(save the file as UTF-8, or set data.encoding to "windows-1252")"});
}

void check_name(std::string_view name, const std::string& file, const std::string& place) {
    if (!is_utf8(name)) throw not_utf8(file, place);
    if (name.size() > limits::label_bytes) {
        throw InputError(
            {file, place,
             fmt::format("{} is longer than {} bytes", in_quotes(name), limits::label_bytes),
             "shorten it, or check data.delimiter"});
    }
}

InputError no_targets(const std::string& file, Task task) {
    const bool classifies = task == Task::classification;
    if (file.empty()) {
        return InputError(
            {.cause =
                 classifies ? "the data set has no labels" : "the data set has no numeric targets",
             .fix = "give make_dataset integers or names to classify, or floats for regression"});
    }
    return InputError({file, "", classifies ? "has no labels" : "has no numeric targets",
                       "give the file that has them as \"labels\" or --labels, or name their "
                       "column in data.target"});
}

InputError missing_value(const ReadRules& rules, const std::string& file,
                         const std::string& place) {
    return InputError({file, place, "has no value",
                       rules.purpose == Purpose::predicting
                           ? R"(fill it in, or train with data.missing set to "mean")"
                           : R"(fill it in, or set data.missing to "drop" or "mean")"});
}

bool CategoryBuilder::add_again(std::string_view spelling) {
    const auto found = spellings_.find(spelling);
    if (found == spellings_.end()) return false;
    result_.codes.push_back(found->second);
    return true;
}

void CategoryBuilder::add(std::string_view spelling, const std::string& name) {
    const auto [entry, is_new] =
        names_.try_emplace(name, static_cast<std::uint32_t>(names_.size()));
    if (is_new) result_.names.push_back(name);
    spellings_.emplace(spelling, entry->second);
    result_.codes.push_back(entry->second);
}

}  // namespace fedling
