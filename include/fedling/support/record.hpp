#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fedling {

/// Named values in order, for writing as a JSON object: a line of metrics, or a summary.
///
///     Record line{{"round", 3}, {"test_loss", 0.25}};
///     line.add("workers", names);
class Record {
public:
    /// A truth value, a number, a text, a record or a vector of these.
    class Value {
    public:
        Value(bool flag) : json_(flag ? "true" : "false") {}
        Value(std::integral auto number) : json_(std::to_string(number)) {}
        /// A number that is not finite becomes null.
        Value(float number);
        Value(double number);
        Value(std::string_view text);
        Value(const std::string& text) : Value(std::string_view(text)) {}
        Value(const char* text) : Value(std::string_view(text)) {}
        Value(const Record& record) : json_(record.json()) {}

        template <typename Item>
        Value(const std::vector<Item>& items) : json_("[") {
            for (const Item& item : items) {
                if (json_.size() > 1) json_ += ", ";
                json_ += Value(item).json();
            }
            json_ += ']';
        }

        [[nodiscard]] const std::string& json() const noexcept { return json_; }

    private:
        std::string json_;
    };

    Record() = default;
    Record(std::initializer_list<std::pair<std::string_view, Value>> fields);

    Record& add(std::string_view key, const Value& value);
    /// Adds all the fields of `other`.
    Record& add(const Record& other);

    /// On one line.
    [[nodiscard]] std::string json() const { return '{' + joined(", ") + '}'; }
    /// A field to a line, and a line end after the last.
    [[nodiscard]] std::string indented_json() const { return "{\n  " + joined(",\n  ") + "\n}\n"; }

private:
    [[nodiscard]] std::string joined(std::string_view separator) const;

    std::vector<std::string> fields_;
};

}  // namespace fedling
