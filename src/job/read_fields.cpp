#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "job/keys.hpp"

namespace fedling {
namespace {

/// Collects a structure's keys, so that a misspelt one is reported as such, and not as a required
/// one that is missing.
struct KeyList {
    const JsonValue& object;
    std::vector<std::string> known;

    void operator()(const char* key, const auto& /*member*/) { known.emplace_back(key); }
    void required(const char* key, const auto& /*member*/) { known.emplace_back(key); }
    /// The version comes before all else: a newer one explains any unknown key.
    void version(std::uint64_t newest) {
        known.emplace_back("version");
        if (const auto stated = object.find("version")) {
            check_version(stated->whole_number(UINT32_MAX), newest, object.file());
        }
    }
};

/// What a layer is before its keys are read.
Layer usual_layer(LayerType type) {
    for (const Layer& layer : {dense(0), conv2d(0, 1), conv1d(0, 1), max_pool2d(), max_pool1d(),
                               average_pool2d(), average_pool1d(), batch_norm(), lstm(0)}) {
        if (layer.type == type) return layer;
    }
    return {.type = type};
}

struct FieldReader {
    const JsonValue& object;

    void operator()(const char* key, auto& member) const {
        if (const auto value = object.find(key)) read(*value, member);
    }
    void required(const char* key, auto& member) const { read(object.at(key), member); }
    void version(std::uint64_t /*newest*/) const {}

    template <typename Structure>
    static void read_members(const JsonValue& value, Structure& structure) {
        KeyList list{value};
        keys::fields(list, structure);
        value.allow_only(list.known);
        const FieldReader reader{value};
        keys::fields(reader, structure);
    }

    template <typename Value>
    static void read(const JsonValue& value, Value& member) {
        if constexpr (std::is_enum_v<Value>) {
            member = static_cast<Value>(choose(value, keys::names(member)));
        } else if constexpr (std::is_integral_v<Value>) {
            member = static_cast<Value>(value.whole_number(std::numeric_limits<Value>::max()));
        } else {
            read_members(value, member);
        }
    }

    template <typename Value>
    static void read(const JsonValue& value, std::optional<Value>& member) {
        read(value, member.emplace());
    }

    template <typename Item>
    static void read(const JsonValue& value, std::vector<Item>& list) {
        list.clear();
        for (const JsonValue& item : value.items()) read(item, list.emplace_back());
    }

    static void read(const JsonValue& value, bool& flag) { flag = value.flag(); }
    static void read(const JsonValue& value, double& number) { number = value.number(); }
    static void read(const JsonValue& value, std::string& name) { name = value.name(); }
    static void read(const JsonValue& value, float& number) { number = value.float_number(); }

    static void read(const JsonValue& value, char& mark) {
        const std::string text = value.text();
        const bool is_tab = text == "tab" || text == "\\t";  // Shells make a real one hard to type.
        if (text.size() != 1 && !is_tab) value.expected("one character");
        mark = is_tab ? '\t' : text[0];
    }

    static void read(const JsonValue& value, std::filesystem::path& path) {
        path = value.text();
        if (path.empty() || value.is_overridden()) return;
        path = std::filesystem::path(value.file()).parent_path() / path;
    }

    static void read(const JsonValue& value, Shape& shape) {
        std::vector<std::uint32_t> sizes;
        read(value, sizes);
        if (sizes.size() > shape.sizes.size()) value.expected("a list of 1 to 3 sizes");
        shape = {};
        for (const std::uint32_t size : sizes) shape.sizes[shape.rank++] = size;
    }

    static void read(const JsonValue& value, Extent& extent) {
        std::vector<std::uint16_t> sides;
        read(value, sides);
        if (sides.empty() || sides.size() > 2) value.expected("a number, or [height, width]");
        extent = {sides.front(), sides.back()};
    }

    static void read(const JsonValue& value, Layer& layer) {
        read(value.at("type"), layer.type);
        layer = usual_layer(layer.type);
        read_members(value, layer);
        if (is_pool(layer.type) && !value.find("stride")) layer.stride = layer.window;
    }

    static void read_either_form(const JsonValue& value, auto& structure, auto& main_member) {
        if (const auto text = value.short_form()) read(*text, main_member);
        if (!value.is_text()) read_members(value, structure);
    }
    static void read(const JsonValue& value, DataFile& source) {
        read_either_form(value, source, source.file);
    }
    static void read(const JsonValue& value, JobTest& test) {
        read_either_form(value, test, test.file);
    }
    static void read(const JsonValue& value, CategoryColumn& category) {
        value.is_object() ? read_members(value, category) : read(value, category.column);
    }
    static void read(const JsonValue& value, TextRules& text) {
        value.is_number() ? read(value, text.column) : read_either_form(value, text, text.column);
    }
    static void read(const JsonValue& value, JobBase& base) {
        read_either_form(value, base, base.file);
    }
    static void read(const JsonValue& value, Schedule& schedule) {
        read_either_form(value, schedule, schedule.type);
    }
    static void read(const JsonValue& value, Partition& partition) {
        if (!value.short_form()) static_cast<void>(value.at("type"));
        read_either_form(value, partition, partition.type);
    }

    static std::size_t choose(const JsonValue& value, std::span<const std::string_view> names) {
        const std::string name = value.text();
        const auto found = std::ranges::find(names, lower_case(name));
        if (found != names.end()) return found - names.begin();
        value.fail(in_quotes(name) + " is not one of the choices",
                   suggestion(name, std::vector<std::string>(names.begin(), names.end())));
    }
};

}  // namespace

void read_json(const JsonValue& value, Job& job) {
    FieldReader::read(value, job);
}

void read_json(const JsonValue& value, JobModel& model) {
    FieldReader::read(value, model);
}

void read_json(const JsonValue& value, Recipe& recipe) {
    FieldReader::read(value, recipe);
}

void read_json(const JsonValue& value, Loss& loss) {
    FieldReader::read(value, loss);
}

void read_json(const JsonValue& value, ReadRules& rules) {
    FieldReader::read(value, rules);
}

void read_json(const JsonValue& value, std::vector<CategoryColumn>& categories) {
    FieldReader::read(value, categories);
}

void check_version(std::uint64_t version, std::uint64_t newest, const std::string& file) {
    if (version >= 1 && version <= newest) return;
    throw InputError(
        {file, "",
         fmt::format("is in version {} of its format, and the newest that this release "
                     "reads is {}",
                     version, newest),
         version > newest ? "install a newer Fedling" : "versions count from 1"});
}

}  // namespace fedling
