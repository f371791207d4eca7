#include "formats/keras/import.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "support/zip.hpp"

namespace fedling::exchange {
namespace keras {
namespace {

/// The layer named by a reference such as ["dense", 0, 0], alone or as the only one of a list or
/// an object. Empty if there are several.
std::string only_layer(const JsonValue& reference) {
    if (reference.is_object()) {
        const std::vector<std::string> keys = reference.keys();
        return keys.size() == 1 ? only_layer(reference.at(keys[0])) : "";
    }
    if (!reference.is_list()) return "";
    const std::vector<JsonValue> items = reference.items();
    if (!items.empty() && items[0].is_text()) return items[0].text();
    return items.size() == 1 ? only_layer(items[0]) : "";
}

/// Weights are filed by their layer's class, and by how many of that class come before it.
class WeightPaths {
public:
    explicit WeightPaths(std::string model) : model_(std::move(model)) {}

    std::string next(const std::string& type) {
        const std::string name =
            type == "BatchNormalization" ? "batch_normalization" : lower_case(type);
        const int earlier = counts_[name]++;
        return fmt::format("{}layers/{}{}/", model_, name,
                           earlier == 0 ? "" : '_' + std::to_string(earlier));
    }

private:
    std::string model_;
    std::map<std::string, int> counts_;
};

class ModelReader {
public:
    ModelReader(const WeightSource& weights, ModelBuilder& builder)
        : weights_(weights), builder_(builder) {}

    /// Reads a layer, or a model, which may be a layer of another.
    void read(const JsonValue& entry, const std::string& path) {
        const std::string type = move_to(entry);
        const auto module = entry.find("module");
        const std::string home = module ? module->text() : "";
        if (home != "keras" && !home.starts_with("keras.")) builder_.unsupported("a custom class");
        const JsonValue config = entry.at("config");
        if (type == "Sequential" || type == "Functional") {
            return read_layers(config, type == "Functional", path);
        }
        if (type == "InputLayer") return read_input(config.at("batch_shape"));
        if (builder_.shape().rank == 0) builder_.unsupported("a model with no keras.Input");
        read_layer(type, config, path, weights_, builder_);
    }

private:
    static std::string name_of(const JsonValue& entry) {
        const auto name = entry.at("config").find("name");
        return name ? name->text() : "";
    }

    /// Returns the entry's class.
    std::string move_to(const JsonValue& entry) {
        std::string type = entry.at("class_name").text();
        builder_.move_to(fmt::format("{} {}", type.substr(0, 60), in_quotes(name_of(entry))));
        return type;
    }

    void read_input(const JsonValue& batch_shape) {
        if (builder_.shape().rank != 0) return;  // That of a model within the model.
        const std::vector<JsonValue> axes = batch_shape.items();
        Sizes sizes;
        for (std::size_t axis = 1; axis < axes.size(); ++axis) {
            sizes.push_back(axes[axis].is_number()
                                ? static_cast<std::int64_t>(axes[axis].whole_number(UINT32_MAX))
                                : 0);
        }
        builder_.set_input(sizes);
    }

    void read_layers(const JsonValue& config, bool is_graph, const std::string& path) {
        if (const auto shape = config.find("build_input_shape")) read_input(*shape);
        WeightPaths paths(path);
        std::optional<std::string> previous;
        for (const JsonValue& layer : config.at("layers").items()) {
            const std::string type = move_to(layer);
            if (is_graph && previous) check_follows(layer, *previous);
            read(layer, paths.next(type));
            previous = name_of(layer);
        }
        if (is_graph && only_layer(config.at("output_layers")) != previous) {
            builder_.unsupported("a model with more than one output");
        }
    }

    void check_follows(const JsonValue& layer, const std::string& previous) const {
        const std::vector<JsonValue> calls = layer.at("inbound_nodes").items();
        if (calls.empty()) builder_.unsupported("a second input");
        if (calls.size() > 1) builder_.unsupported("a layer that is called twice");
        const std::vector<JsonValue> arguments = calls[0].at("args").items();
        if (arguments.size() != 1 || !arguments[0].is_object() ||
            only_layer(arguments[0].at("config").at("keras_history")) != previous) {
            builder_.unsupported("a branch, or the joining of two,");
        }
        const JsonValue keywords = calls[0].at("kwargs");
        for (const std::string& key : keywords.keys()) {
            const auto value = keywords.find(key);
            if (!value || (key == "training" && !value->flag())) continue;
            builder_.unsupported("calling a layer with " + in_quotes(key));
        }
    }

    const WeightSource& weights_;
    ModelBuilder& builder_;
};

}  // namespace

void read_model(const JsonValue& model, const WeightSource& weights, ModelBuilder& builder) {
    ModelReader(weights, builder).read(model, "");
}

}  // namespace keras

void import_keras(std::string_view bytes, const std::string& file, ModelBuilder& builder) {
    const ZipArchive archive(bytes, file);
    const auto read = [&](const char* name) {
        const auto found = std::ranges::find(archive.names(), name);
        if (found != archive.names().end()) {
            return archive.read(found - archive.names().begin(), largest_import_bytes);
        }
        throw InputError({file, "", fmt::format("is a zip archive, but has no {}", name),
                          "give a .keras file; from PyTorch, what torch.onnx.export writes"});
    };
    const auto parse = [&](const char* name) {
        return JsonValue::parse(read(name), fmt::format("{}[{}]", file, name));
    };
    const JsonValue config = parse("config.json");
    const std::string version = parse("metadata.json").at("keras_version").text();
    if (!version.starts_with("3.")) {
        throw InputError({file, "", "is from Keras " + in_quotes(version),
                          "load it in Keras 3, and save it again"});
    }
    keras::read_model(config, keras::open_hdf5(read("model.weights.h5"), file), builder);
}

}  // namespace fedling::exchange
