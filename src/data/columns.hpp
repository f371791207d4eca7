#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <fedling/data/read.hpp>

/// What all readers share: which column is for what, and columns of names.
namespace fedling {

/// What a file is expected to hold.
enum class Content : std::uint8_t { both, features, targets };

/// The code of a label that is missing. No `Dataset` has one.
inline constexpr std::uint32_t missing_code = UINT32_MAX;

/// Columns by their index in the file.
struct ColumnPlan {
    struct Group {
        std::string name;
        std::uint32_t column = 0;
    };

    std::vector<std::uint32_t> features;
    std::vector<std::uint32_t> targets;
    std::vector<Group> groups;
    bool has_labels = false;  ///< The one target holds the names of classes.
    std::vector<Group> categories;
    std::optional<std::uint32_t> text;
};

/// `names` is empty, or has a name for each of the `width` columns. A column whose name is empty is
/// left out. Throws InputError if a target is absent.
[[nodiscard]] ColumnPlan plan_columns(std::span<const std::string> names, std::uint32_t width,
                                      const ReadRules& rules, Content content,
                                      const std::string& file);

/// For each of `wanted`, its index in `present`. Throws InputError if one is absent.
[[nodiscard]] std::vector<std::uint32_t> match_columns(std::span<const std::string> wanted,
                                                       std::span<const std::string> present,
                                                       const std::string& file);

/// `match_columns` if both sides have names, and otherwise the `count` columns as they come.
[[nodiscard]] std::vector<std::uint32_t> column_order(std::span<const std::string> wanted,
                                                      std::span<const std::string> present,
                                                      std::uint32_t count, const std::string& file);

/// The same for the numeric targets of `data`.
[[nodiscard]] std::vector<std::uint32_t> target_order(std::span<const std::string> wanted,
                                                      const Dataset& data);

/// By default the target is a file's last column. Throws InputError if that has given `data` a
/// target in place of one of these features, or passed over one of these targets.
void check_roles(std::span<const std::string> features, std::span<const std::string> targets,
                 const Dataset& data);

/// The error for a file with no header that may lack its target, which would shift other columns.
[[nodiscard]] InputError shifted_columns(const std::string& file, const std::string& place,
                                         std::size_t found, std::size_t wanted);
[[nodiscard]] InputError not_utf8(const std::string& file, const std::string& place);

/// Throws InputError unless `name`, of a column or a class, is short enough and is UTF-8.
void check_name(std::string_view name, const std::string& file, const std::string& place);

/// The error for data that lacks what a model would learn.
[[nodiscard]] InputError no_targets(const std::string& file, Task task);

/// The error for a missing value that the rules do not allow.
[[nodiscard]] InputError missing_value(const ReadRules& rules, const std::string& file,
                                       const std::string& place);

[[nodiscard]] inline bool allows_missing(const ReadRules& rules) noexcept {
    return rules.missing == Missing::mean ||
           (rules.missing == Missing::drop && rules.purpose != Purpose::predicting);
}

struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
};

struct CodeMap : std::unordered_map<std::string, std::uint32_t, NameHash, std::equal_to<>> {
    /// It is searched for every cell, and each name that shares a bucket costs a missed branch.
    CodeMap() { max_load_factor(0.125F); }
};

/// Fills a column of names, giving each distinct name a code.
class CategoryBuilder {
public:
    explicit CategoryBuilder(std::string column = {}) { result_.column = std::move(column); }

    /// Adds a row with a spelling that `add` has had before, if it is one.
    [[nodiscard]] bool add_again(std::string_view spelling);
    /// Adds a row whose `spelling` stands for `name`.
    void add(std::string_view spelling, const std::string& name);
    void add(const std::string& name) {
        if (!add_again(name)) add(name, name);
    }
    void add_missing() { result_.codes.push_back(missing_code); }

    [[nodiscard]] std::size_t distinct() const noexcept { return result_.names.size(); }
    [[nodiscard]] Categories finish() { return std::move(result_); }

private:
    Categories result_;
    CodeMap spellings_;
    CodeMap names_;
};

}  // namespace fedling
