#include <fedling/formats/model_file.hpp>

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include <fedling/kernels/targets.hpp>
#include <fedling/spec/bytes.hpp>

#include "formats/layer_tensors.hpp"
#include "formats/safetensors.hpp"
#include "job/fields.hpp"
#include "kernels/kernels.hpp"

namespace fedling {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr const char* format_name = "fedling";

/// The metadata that describes the model, in the order in which the checksum covers it.
constexpr std::array part_keys{"architecture", "loss", "schema", "data"};
using Parts = std::array<std::string, part_keys.size()>;

std::string checksum_of(const Parts& parts, std::span<const float> parameters) {
    std::uint32_t sum = 0;
    const auto add = [&sum](Bytes bytes) {
        sum = libdeflate_crc32(sum, bytes.data(), bytes.size());
    };
    for (const std::string& part : parts) add(bytes_of(part));
    add(std::as_bytes(parameters));
    return fmt::format("{:08x}", sum);
}

std::vector<TensorInfo> tensors_of(const JobModel& model) {
    std::vector<TensorInfo> tensors;
    Shape input = model.input;
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Layer& layer = model.layers[index];
        for (NamedTensor& tensor : tensors_of(layer, input)) {
            tensors.push_back({fmt::format("layers.{}.{}", index, tensor.name),
                               std::move(tensor.shape), tensor.values});
        }
        input = measure(layer, input)->output;
    }
    return tensors;
}

std::vector<std::vector<float>> pairs_of(const std::vector<Scaling>& scalings) {
    std::vector<std::vector<float>> pairs;
    pairs.reserve(scalings.size());
    for (const Scaling& scaling : scalings) pairs.push_back({scaling.offset, scaling.factor});
    return pairs;
}

Record record_of(const Schema& schema) {
    Record record{{"columns", schema.columns},
                  {"targets", schema.targets},
                  {"classes", schema.classes},
                  {"feature_scalings", pairs_of(schema.feature_scalings)},
                  {"target_scalings", pairs_of(schema.target_scalings)},
                  {"fills", schema.fills}};
    std::vector<Record> categories;
    categories.reserve(schema.categories.size());
    for (const CategoryColumn& category : schema.categories) {
        categories.push_back({{"column", category.column}, {"values", category.values}});
    }
    if (!categories.empty()) record.add("categories", categories);
    if (!schema.vocabulary.empty()) record.add("vocabulary", schema.vocabulary);
    return record;
}

Schema schema_from(const JsonValue& value) {
    const auto list = [&value](const char* key, auto& items, auto read_item) {
        for (const JsonValue& item : value.at(key).items()) items.push_back(read_item(item));
    };
    const auto text = [](const JsonValue& item) { return item.text(); };
    const auto scaling = [](const JsonValue& item) {
        const std::vector<JsonValue> pair = item.items();
        if (pair.size() != 2) item.expected("[offset, factor]");
        return Scaling{pair[0].float_number(), pair[1].float_number()};
    };
    Schema schema;
    list("columns", schema.columns, text);
    list("targets", schema.targets, text);
    list("classes", schema.classes, text);
    list("feature_scalings", schema.feature_scalings, scaling);
    list("target_scalings", schema.target_scalings, scaling);
    list("fills", schema.fills, [](const JsonValue& item) { return item.float_number(); });
    if (value.find("vocabulary")) list("vocabulary", schema.vocabulary, text);
    if (const auto categories = value.find("categories")) read_json(*categories, schema.categories);
    return schema;
}

JsonValue metadata_of(const SafetensorsReader& reader, const std::string& file) {
    const auto metadata = reader.metadata();
    const auto format = metadata ? metadata->find("format") : std::nullopt;
    if (!format || format->text() != format_name) {
        throw InputError({file, "", "is a safetensors file, but not a Fedling model",
                          "give the model.safetensors in a run's directory"});
    }
    const JsonValue version = JsonValue::parse(metadata->at("format_version").text(), file);
    check_version(version.whole_number(UINT32_MAX), format_version, file);
    return *metadata;
}

bool is_finite(const Schema& schema) {
    const auto is_usable = [](Scaling scaling) {
        return std::isfinite(scaling.offset) && std::isfinite(scaling.factor) &&
               scaling.factor != 0;
    };
    return std::ranges::all_of(schema.feature_scalings, is_usable) &&
           std::ranges::all_of(schema.target_scalings, is_usable) &&
           std::ranges::all_of(schema.fills, [](float fill) { return std::isfinite(fill); });
}

}  // namespace

ModelSizes validate(const ModelFile& contents, const std::string& file) {
    const ModelSizes sizes = validate(contents.model, contents.loss, file);
    validate(contents.reading.csv, file);
    const auto require = [&file](bool condition, const char* cause) {
        if (!condition) throw InputError({file, "", cause, "train the model again"});
    };
    require(contents.parameters.size() == sizes.parameters,
            "the number of weights does not fit the model's layers");
    require(supported_kernels()->all_finite(contents.parameters.data(), contents.parameters.size()),
            "the model has a weight that is NaN or infinite");
    require(fits_inputs(contents.schema, contents.model.input.values()) &&
                fits_outputs(contents.schema, sizes.output.values()),
            "the schema does not fit the model's inputs and outputs");
    require(contents.reading.text.has_value() != contents.schema.vocabulary.empty(),
            "the model has only one of a vocabulary and the rules for reading text");
    require(is_finite(contents.schema), "the schema has a scaling that is zero or not finite");
    return sizes;
}

std::string encode_model_file(const ModelFile& contents) {
    validate(contents);
    const Parts parts{record_of(contents.model).json(), std::string(name_of(contents.loss)),
                      record_of(contents.schema).json(), record_of(contents.reading).json()};
    Record metadata{{"format", format_name}, {"format_version", std::to_string(format_version)}};
    for (std::size_t index = 0; index < parts.size(); ++index) {
        metadata.add(part_keys[index], parts[index]);
    }
    metadata.add("crc32", checksum_of(parts, contents.parameters));
    return encode_safetensors(metadata, tensors_of(contents.model), contents.parameters);
}

ModelFile decode_model_file(std::string_view bytes, const std::string& file) {
    const SafetensorsReader reader(bytes, file);
    const JsonValue metadata = metadata_of(reader, file);
    Parts parts;
    std::ranges::transform(part_keys, parts.begin(),
                           [&](const char* key) { return metadata.at(key).text(); });

    ModelFile contents;
    read_json(JsonValue::parse(parts[0], file), contents.model);
    read_json(metadata.at("loss"), contents.loss);
    contents.schema = schema_from(JsonValue::parse(parts[2], file));
    read_json(JsonValue::parse(parts[3], file), contents.reading);
    validate(contents.model, contents.loss, file);
    contents.parameters = reader.read(tensors_of(contents.model));

    const auto checksum = metadata.find("crc32");
    if (checksum && checksum->text() != checksum_of(parts, contents.parameters)) {
        throw InputError({file, "", "is damaged: its checksum does not match",
                          R"(copy it again; if you edited it, remove "crc32" from its metadata)"});
    }
    validate(contents, file);
    return contents;
}

}  // namespace fedling
