#include "job/keys.hpp"

namespace fedling {
namespace {

using Value = Record::Value;

template <typename Enum>
std::string_view name_in_file(Enum value) {
    return keys::names(value).at(static_cast<std::size_t>(value));
}

struct FieldWriter {
    Record record;

    void operator()(const char* key, const auto& member) { record.add(key, value_of(member)); }
    template <typename Member>
    void operator()(const char* key, const std::optional<Member>& member) {
        if (member) (*this)(key, *member);
    }
    void operator()(const char* key, const std::filesystem::path& path) {
        if (path.empty()) return;
        std::error_code error;
        const auto resolved =
            std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
        record.add(key, (error ? path : resolved).string());
    }
    void operator()(const char* key, const std::vector<CategoryColumn>& categories) {
        if (!categories.empty()) record.add(key, value_of(categories));
    }
    void required(const char* key, const auto& member) { (*this)(key, member); }
    void version(std::uint64_t newest) { record.add("version", newest); }

    static Record members_of(const auto& structure) {
        FieldWriter writer;
        keys::fields(writer, structure);
        return writer.record;
    }

    template <typename Member>
    static Value value_of(const Member& member) {
        if constexpr (std::is_enum_v<Member>) {
            return name_in_file(member);
        } else if constexpr (std::is_constructible_v<Value, Member>) {
            return member;
        } else {
            return members_of(member);
        }
    }

    template <typename Item>
    static Value value_of(const std::vector<Item>& list) {
        std::vector<Value> values;
        values.reserve(list.size());
        for (const Item& item : list) values.push_back(value_of(item));
        return values;
    }

    static Value value_of(char mark) { return std::string(1, mark); }
    static Value value_of(Extent extent) { return std::vector{extent.height, extent.width}; }
    static Value value_of(const Shape& shape) {
        return std::vector(shape.axes().begin(), shape.axes().end());
    }
};

}  // namespace

Record record_of(const Job& job) {
    return FieldWriter::members_of(job);
}

Record record_of(const JobModel& model) {
    return FieldWriter::members_of(model);
}

Record record_of(const Recipe& recipe) {
    return FieldWriter::members_of(recipe);
}

Record record_of(const ReadRules& rules) {
    return FieldWriter::members_of(rules);
}

std::string_view name_of(LayerType type) {
    return name_in_file(type);
}

std::string_view name_of(Activation activation) {
    return name_in_file(activation);
}

std::string_view name_of(CodecType codec) {
    return name_in_file(codec);
}

std::string_view name_of(Fading fading) {
    return name_in_file(fading);
}

std::string_view name_of(ChannelMode mode) {
    return name_in_file(mode);
}

std::string_view name_of(Loss loss) {
    return name_in_file(loss);
}

}  // namespace fedling
