// The only file that compiles the JSON library, which takes long.
#include "support/json.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fedling/support/error.hpp>
#include <fedling/support/record.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

using Json = nlohmann::json;

constexpr std::size_t deepest_nesting = 32;
constexpr const char* short_form_key = "";

std::string dump(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Reads a document once without building it, for what the library would accept or word badly.
class Checker final : public Json::json_sax_t {
public:
    Checker(std::string_view text, const std::string& file) : text_(text), file_(file) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }

    bool key(string_t& name) override {
        levels_.back().key = name;
        if (levels_.back().keys.insert(name).second) return true;
        std::string place;
        for (const Level& level : levels_) {
            if (!level.keys.empty()) place += (place.empty() ? "" : ".") + level.key;
        }
        throw InputError({file_, place, "is given twice", "remove one of the two"});
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const Json::exception& error) override {
        const std::string_view before = text_.substr(0, position - 1);
        const std::string_view what = error.what();
        const std::size_t dash = what.find(" - ");
        std::string_view detail = what.substr(dash == what.npos ? what.find("] ") + 2 : dash + 3);
        detail = detail.substr(0, std::min<std::size_t>(detail.find("; last read"), 200));
        throw InputError({file_,
                          fmt::format("line {}, column {}", 1 + std::ranges::count(before, '\n'),
                                      before.size() - before.rfind('\n')),
                          fmt::format("is not valid JSON: {}", detail), fix_at(before)});
    }

private:
    struct Level {
        std::set<std::string> keys;
        std::string key;
    };

    bool enter() {
        if (levels_.size() == deepest_nesting) {
            throw InputError({file_, "", fmt::format("is nested over {} deep", deepest_nesting),
                              "check that it is the right file"});
        }
        levels_.emplace_back();
        return true;
    }

    bool leave() {
        levels_.pop_back();
        return true;
    }

    [[nodiscard]] const char* fix_at(std::string_view before) const {
        const std::size_t last = before.find_last_not_of(" \t\r\n");
        const char found = before.size() < text_.size() ? text_[before.size()] : '\0';
        if (last != before.npos && before[last] == ',' && (found == '}' || found == ']')) {
            return "remove the comma after the last item";
        }
        if (before.ends_with('\\')) return R"(write a backslash as \\, or use / in a path)";
        return "check the commas, brackets and straight double quotes there; save it as UTF-8";
    }

    std::string_view text_;
    const std::string& file_;
    std::vector<Level> levels_;
};

struct NumberGatherer final : Json::json_sax_t {
    bool null() override { return depth > 0; }
    bool boolean(bool /*value*/) override { return depth > 0; }
    bool number_integer(number_integer_t value) override { return add(value); }
    bool number_unsigned(number_unsigned_t value) override { return add(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override {
        return add(value);
    }
    bool string(string_t& /*value*/) override { return depth > 0; }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return ++depth > 0; }
    bool start_array(std::size_t /*size*/) override { return ++depth > 1; }
    bool end_object() override { return depth-- > 0; }
    bool end_array() override { return depth-- > 0; }
    bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
        return false;
    }

    bool key(string_t& name) override {
        if (depth == 1) last_key = name;
        return true;
    }

    bool add(auto value) {
        if (depth == 1) numbers.emplace_back(last_key, static_cast<double>(value));
        return depth > 0;
    }

    std::size_t depth = 0;
    std::string last_key;
    std::vector<std::pair<std::string, double>> numbers;
};

Json parse_checked(std::string_view text, const std::string& file) {
    Checker checker(text, file);
    constexpr bool allow_comments = true;
    Json::sax_parse(text, static_cast<Json::json_sax_t*>(&checker), Json::input_format_t::json,
                    true, allow_comments);
    return Json::parse(text, nullptr, true, allow_comments);
}

/// The member of `parent` that one part of a dotted key names. It is added if need be.
Json& step_into(Json& parent, const std::string& part, const std::string& option) {
    if (parent.is_array()) {
        const auto index = parse_count(part);
        if (index && *index < parent.size()) return parent[*index];
        throw InputError({option, "",
                          fmt::format("{} is not in a list of {}", in_quotes(part),
                                      counted(parent.size(), "item")),
                          "number the items from 0, as in model.layers.0.units"});
    }
    if (parent.is_string()) parent = Json{{short_form_key, parent}};
    if (!parent.is_object()) parent = Json::object();
    return parent[part];
}

/// Adds to `overridden` the value that it sets, and the objects that it makes on the way.
void apply_override(Json& root, const std::string& assignment, std::set<const Json*>& overridden) {
    const std::string option = "--set " + assignment;
    const std::size_t equals = assignment.find('=');
    std::string key = assignment.substr(0, equals);
    std::erase(key, ']');
    std::ranges::replace(key, '[', '.');
    if (equals == std::string::npos || key.empty() ||
        std::cmp_greater(std::ranges::count(key, '.'), deepest_nesting)) {
        throw InputError({option, "", "is not KEY=VALUE", "write it as in training.epochs=5"});
    }
    Json* target = &root;
    for (std::size_t start = 0; start <= key.size();) {
        const std::size_t dot = std::min(key.find('.', start), key.size());
        target = &step_into(*target, key.substr(start, dot - start), option);
        if (target->is_null()) overridden.insert(target);
        start = dot + 1;
    }
    const std::string value = assignment.substr(equals + 1);
    const bool is_json = value.starts_with('[') || value.starts_with('{') || Json::accept(value);
    *target = is_json ? parse_checked(value, option) : Json(value);
    overridden.insert(target);
}

}  // namespace

struct JsonValue::Document {
    Json root;
    std::string file;
    std::set<const Json*> overridden;
};

JsonValue::JsonValue(std::shared_ptr<const Document> document, const Json& value, std::string place,
                     bool within_override)
    : document_(std::move(document)),
      value_(&value),
      place_(std::move(place)),
      is_overridden_(within_override || document_->overridden.contains(value_)) {}

JsonValue JsonValue::parse(std::string_view text, const std::string& file,
                           const std::vector<std::string>& overrides) {
    const auto document = std::make_shared<Document>(Document{parse_checked(text, file), file});
    for (const std::string& assignment : overrides) {
        apply_override(document->root, assignment, document->overridden);
    }
    return {document, document->root, "", false};
}

const std::string& JsonValue::file() const noexcept {
    return document_->file;
}

bool JsonValue::is_number() const noexcept {
    return value_->is_number();
}

bool JsonValue::is_text() const noexcept {
    return value_->is_string();
}

bool JsonValue::is_list() const noexcept {
    return value_->is_array();
}

bool JsonValue::is_object() const noexcept {
    return value_->is_object();
}

bool JsonValue::flag() const {
    if (!value_->is_boolean()) expected("true or false");
    return value_->get<bool>();
}

double JsonValue::number() const {
    if (!is_number()) expected("a number");
    return value_->get<double>();
}

float JsonValue::float_number() const {
    // The shortest spelling of the largest float is a little above it.
    if (std::abs(number()) > 3.4028235e38) expected("a number below 3.4e38");
    return static_cast<float>(number());
}

std::uint64_t JsonValue::whole_number(std::uint64_t most) const {
    if (value_->is_number_unsigned() && value_->get<std::uint64_t>() <= most) {
        return value_->get<std::uint64_t>();
    }
    // Programs write 32 as 32.0, and people write 1000 as 1e3.
    const double value = value_->is_number_float() ? number() : -1;
    if (value < 0 || value != std::floor(value) ||
        value > std::min(static_cast<double>(most), 0x1p53)) {
        expected(fmt::format("a whole number from 0 to {}", most));
    }
    return static_cast<std::uint64_t>(value);
}

std::string JsonValue::text() const {
    if (!is_text()) expected("a text in quotes");
    return value_->get<std::string>();
}

std::string JsonValue::name() const {
    if (is_number() || value_->is_boolean()) return dump(*value_);
    if (!is_text()) expected("a name or a number");
    return text();
}

std::vector<JsonValue> JsonValue::items() const {
    if (!is_list()) return {*this};
    std::vector<JsonValue> result;
    for (const Json& item : *value_) {
        result.push_back(
            {document_, item, fmt::format("{}[{}]", place_, result.size()), is_overridden_});
    }
    return result;
}

JsonValue JsonValue::member(const std::string& key, const Json& value) const {
    const char* const dot = place_.empty() || key.empty() ? "" : ".";
    return {document_, value, place_ + dot + key, is_overridden_};
}

std::optional<JsonValue> JsonValue::find(const std::string& key) const {
    if (!is_object()) expected("an object in braces");
    const auto found = value_->find(key);
    if (found == value_->end() || found->is_null()) return std::nullopt;
    return member(key, *found);
}

JsonValue JsonValue::at(const std::string& key) const {
    if (auto found = find(key)) return *std::move(found);
    member(key, *value_).fail("is missing", "add it");
}

std::optional<JsonValue> JsonValue::short_form() const {
    return is_text() ? *this : find(short_form_key);
}

std::vector<std::string> JsonValue::keys() const {
    if (!is_object()) expected("an object in braces");
    std::vector<std::string> result;
    for (const auto& item : value_->items()) result.push_back(item.key());
    return result;
}

void JsonValue::allow_only(const std::vector<std::string>& known) const {
    for (const std::string& key : keys()) {
        if (key != short_form_key && std::ranges::find(known, key) == known.end()) {
            member(key, value_->at(key)).fail("is not a known key here", suggestion(key, known));
        }
    }
}

std::optional<std::string> JsonValue::first_difference(const JsonValue& other) const {
    const Json patch = Json::diff(*value_, *other.value_);
    if (patch.empty()) return std::nullopt;
    auto key = patch.front().at("path").get<std::string>();
    std::replace(key.begin(), key.end(), '/', '.');
    return key.erase(0, 1);
}

std::string JsonValue::json(int indent) const {
    return value_->dump(indent, ' ', false, Json::error_handler_t::replace);
}

void JsonValue::fail(const std::string& cause, const std::string& fix) const {
    throw InputError({is_overridden_ ? "--set" : file(), place_, cause, fix});
}

void JsonValue::expected(std::string_view wanted) const {
    std::string found = is_list() ? "a list" : "an object";
    if (value_->is_primitive()) found = is_text() ? in_quotes(text()) : dump(*value_);
    fail(fmt::format("is {}, but must be {}", found, wanted), fmt::format("write {}", wanted));
}

std::optional<std::vector<std::pair<std::string, double>>> top_level_numbers(
    std::string_view text) {
    NumberGatherer gatherer;
    // Through the base, the parser is the one that is already compiled for `Checker`.
    if (!Json::sax_parse(text, static_cast<Json::json_sax_t*>(&gatherer))) return std::nullopt;
    return std::move(gatherer.numbers);
}

Record::Value::Value(float number)
    : json_(std::isfinite(number) ? fmt::format("{}", number) : "null") {}

Record::Value::Value(double number)
    : json_(std::isfinite(number) ? fmt::format("{}", number) : "null") {}

Record::Value::Value(std::string_view text) : json_(dump(text)) {}

Record::Record(std::initializer_list<std::pair<std::string_view, Value>> fields) {
    for (const auto& [key, value] : fields) add(key, value);
}

Record& Record::add(std::string_view key, const Value& value) {
    fields_.push_back(Value(key).json() + ": " + value.json());
    return *this;
}

Record& Record::add(const Record& other) {
    fields_.insert(fields_.end(), other.fields_.begin(), other.fields_.end());
    return *this;
}

std::string Record::joined(std::string_view separator) const {
    std::string text;
    for (const std::string& field : fields_) {
        if (!text.empty()) text += separator;
        text += field;
    }
    return text;
}

}  // namespace fedling
