#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace fedling {

/// A value in an untrusted JSON document that knows its own place, so that each complaint about it
/// names the file and the key. Every accessor throws InputError if the value is of another kind.
class JsonValue {
public:
    /// Accepts comments. Refuses a key that an object has twice, and deep nesting. Each override is
    /// "dotted.key=VALUE", where a VALUE that is not JSON is a text.
    static JsonValue parse(std::string_view text, const std::string& file,
                           const std::vector<std::string>& overrides = {});

    [[nodiscard]] bool is_number() const noexcept;
    [[nodiscard]] bool is_text() const noexcept;
    [[nodiscard]] bool is_list() const noexcept;
    [[nodiscard]] bool is_object() const noexcept;

    /// Whether an override gave this value, or one that contains it.
    [[nodiscard]] bool is_overridden() const noexcept { return is_overridden_; }
    [[nodiscard]] const std::string& file() const noexcept;

    [[nodiscard]] bool flag() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] float float_number() const;
    [[nodiscard]] std::uint64_t whole_number(std::uint64_t most) const;
    [[nodiscard]] std::string text() const;
    /// A text, or a number or a truth value as a text: the name of a class or a column.
    [[nodiscard]] std::string name() const;
    /// The items of a list. Any other value stands for a list of one.
    [[nodiscard]] std::vector<JsonValue> items() const;

    /// A member of an object, unless it is absent or null.
    [[nodiscard]] std::optional<JsonValue> find(const std::string& key) const;
    [[nodiscard]] JsonValue at(const std::string& key) const;
    /// A text that stands for an object's main member, as "iid" does for {"type": "iid"}. It
    /// outlasts overrides that add other members.
    [[nodiscard]] std::optional<JsonValue> short_form() const;
    [[nodiscard]] std::vector<std::string> keys() const;
    /// Refuses an object that has any other key.
    void allow_only(const std::vector<std::string>& known) const;

    /// The dotted key of the first thing that differs in `other`, if anything does.
    [[nodiscard]] std::optional<std::string> first_difference(const JsonValue& other) const;

    /// On one line or, given an indent, on many.
    [[nodiscard]] std::string json(int indent = -1) const;

    [[noreturn]] void fail(const std::string& cause, const std::string& fix) const;
    /// Fails with "must be <wanted>, but is ...".
    [[noreturn]] void expected(std::string_view wanted) const;

private:
    struct Document;

    JsonValue(std::shared_ptr<const Document> document, const nlohmann::json& value,
              std::string place, bool within_override);
    [[nodiscard]] JsonValue member(const std::string& key, const nlohmann::json& value) const;

    std::shared_ptr<const Document> document_;
    const nlohmann::json* value_;
    std::string place_;
    bool is_overridden_;
};

/// The members of an object that are numbers, or nothing if `text` is not a JSON object. It builds
/// no document, so the other members take no memory.
[[nodiscard]] std::optional<std::vector<std::pair<std::string, double>>> top_level_numbers(
    std::string_view text);

}  // namespace fedling
