#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "formats/keras/import.hpp"
#include "formats/layer_tensors.hpp"

namespace fedling::exchange::keras {
namespace {

/// A layer's config. It remembers which options were read, so that no other is ignored.
class Options {
public:
    Options(const JsonValue& config, const ModelBuilder& builder)
        : config_(config), builder_(builder) {}

    std::optional<JsonValue> find(const std::string& key) {
        read_.insert(key);
        return config_.find(key);
    }
    JsonValue at(const std::string& key) {
        read_.insert(key);
        return config_.at(key);
    }
    std::uint32_t count(const std::string& key) {
        return static_cast<std::uint32_t>(at(key).whole_number(UINT32_MAX));
    }

    /// Refuses the option if any of its values is not one of `allowed`.
    void require(const std::string& key, std::initializer_list<std::string_view> allowed) {
        const auto option = find(key);
        for (const JsonValue& item : option ? option->items() : std::vector<JsonValue>{}) {
            if (item.is_object() || item.is_list()) builder_.unsupported("this " + in_quotes(key));
            const std::string value =
                item.is_number() ? fmt::format("{}", item.number()) : item.name();
            if (std::ranges::count(allowed, value) > 0) continue;
            builder_.unsupported(fmt::format("{} = {}", key.substr(0, 60), in_quotes(value)));
        }
    }

    /// An option that Fedling does not know passes only if it is turned off.
    void refuse_the_rest() {
        for (const std::string& key : config_.keys()) {
            if (!read_.contains(key) && !concerns_only_training(key)) require(key, {"false", "0"});
        }
    }

private:
    static bool concerns_only_training(const std::string& key) {
        static const std::set<std::string> keys{
            "name",         "trainable",       "seed",    "unit_forget_bias",  "unroll",
            "synchronized", "renorm_momentum", "dropout", "recurrent_dropout", "noise_shape"};
        return keys.contains(key) || key.ends_with("_initializer") ||
               key.ends_with("_regularizer") || key.ends_with("_constraint");
    }

    const JsonValue& config_;
    const ModelBuilder& builder_;
    std::set<std::string> read_;
};

/// A number, a list of them, or either as NumPy's.
std::vector<double> numbers_in(const JsonValue& value) {
    std::vector<double> numbers;
    for (const JsonValue& item :
         (value.is_object() ? value.at("config").at("value") : value).items()) {
        numbers.push_back(item.number());
    }
    return numbers;
}

class LayerReader {
public:
    LayerReader(const JsonValue& config, const std::string& path, const WeightSource& weights,
                ModelBuilder& builder)
        : options_(config, builder), path_(path), weights_(weights), builder_(builder) {}

    void read(const std::string& type) {
        if (type == "Rescaling") return rescale();
        if (type == "Normalization") return normalize();
        if (type == "Reshape") return reshape();
        if (type == "BatchNormalization") return add_batch_norm();
        if (type == "Activation" || type == "ReLU" || type == "Softmax") return activate(type);
        const Layer layer = layer_of(type);
        check_other_options();
        builder_.measure_next(layer);
        std::vector<float> parameters;
        for (const NamedTensor& tensor : tensors_of(layer, builder_.shape())) {
            const std::vector<float> values = next_array({tensor.shape.begin(), tensor.shape.end()},
                                                         type == "LSTM" ? "cell/" : "");
            parameters.insert(parameters.end(), values.begin(), values.end());
        }
        builder_.add(layer, parameters);
    }

private:
    Layer layer_of(const std::string& type) {
        if (type == "Dense") {
            return dense(options_.count("units"), activation(), {.bias = has_bias()});
        }
        if (type == "Conv2D") return convolution();
        if (type == "Conv1D") return along_steps(LayerType::conv1d, convolution());
        if (type == "MaxPooling2D") return pool(LayerType::max_pool2d);
        if (type == "MaxPooling1D") return pool(LayerType::max_pool1d);
        if (type == "AveragePooling2D") return pool(LayerType::average_pool2d);
        if (type == "AveragePooling1D") return pool(LayerType::average_pool1d);
        if (type == "GlobalAveragePooling2D") return global_average_pool2d();
        if (type == "GlobalAveragePooling1D") return global_average_pool1d();
        if (type == "Flatten") return flatten();
        if (type == "Dropout") return dropout(options_.at("rate").float_number());
        if (type == "Embedding") {
            return embedding(options_.count("input_dim"), options_.count("output_dim"));
        }
        if (type != "LSTM") builder_.unsupported("this layer");
        options_.require("activation", {"tanh"});
        options_.require("recurrent_activation", {"sigmoid"});
        return lstm(
            options_.count("units"),
            {.return_sequences = options_.at("return_sequences").flag(), .bias = has_bias()});
    }

    void check_other_options() {
        options_.require("data_format", {"channels_last"});
        if (auto policy = options_.find("dtype")) {
            const std::string name =
                (policy->is_text() ? *policy : policy->at("config").at("name")).text();
            if (name != "float32") builder_.unsupported("dtype = " + in_quotes(name));
        }
        options_.refuse_the_rest();
    }

    std::vector<float> next_array(const Sizes& sizes, const char* part = "") {
        return weights_(fmt::format("{}{}vars/{}", path_, part, arrays_++), sizes);
    }

    bool has_bias() { return options_.at("use_bias").flag(); }

    Activation activation() {
        options_.require("activation", {"linear", "relu", "sigmoid", "tanh", "softmax"});
        const std::string name = options_.at("activation").text();
        using enum Activation;
        for (const Activation known : {relu, sigmoid, tanh, softmax}) {
            if (name == name_of(known)) return known;
        }
        return linear;
    }

    Padding padding() {
        options_.require("padding", {"valid", "same"});
        return options_.at("padding").text() == "same" ? Padding::same : Padding::valid;
    }

    Extent extent(const std::string& key) {
        const JsonValue value = options_.at(key);
        const std::vector<JsonValue> sides = value.items();
        if (sides.empty() || sides.size() > 2) value.expected("one or two numbers");
        const auto side = [](const JsonValue& item) {
            return static_cast<std::uint16_t>(item.whole_number(UINT16_MAX));
        };
        return {side(sides.front()), side(sides.back())};
    }

    Layer convolution() {
        options_.require("dilation_rate", {"1"});
        options_.require("groups", {"1"});
        return conv2d(options_.count("filters"), extent("kernel_size"), activation(),
                      {.stride = extent("strides"), .padding = padding(), .bias = has_bias()});
    }

    Layer pool(LayerType type) {
        Layer layer = max_pool2d(extent("pool_size"), {extent("strides"), padding()});
        layer.type = type;
        return is_one_dimensional(type) ? along_steps(type, layer) : layer;
    }

    void require_last_axis() {
        options_.require("axis", {"-1", std::to_string(builder_.shape().rank)});
    }

    void activate(const std::string& type) {
        if (type == "Softmax") require_last_axis();
        if (type == "ReLU" && options_.find("max_value")) builder_.unsupported("max_value");
        const Activation chosen = type == "ReLU"      ? Activation::relu
                                  : type == "Softmax" ? Activation::softmax
                                                      : activation();
        check_other_options();
        builder_.activate(chosen);
    }

    void add_batch_norm() {
        require_last_axis();
        const Layer layer = batch_norm(
            {options_.at("momentum").float_number(), options_.at("epsilon").float_number()});
        const bool is_saved[]{options_.at("scale").flag(), options_.at("center").flag(), true,
                              true};
        check_other_options();
        const std::uint32_t channels = builder_.measure_next(layer).weights;
        std::vector<float> parameters;
        for (const bool saved : is_saved) {
            const float neutral = parameters.empty() ? 1 : 0;
            const auto values = saved ? next_array({channels}) : std::vector(channels, neutral);
            parameters.insert(parameters.end(), values.begin(), values.end());
        }
        builder_.add(layer, parameters);
    }

    void transform(const Affine& affine) {
        for (const std::size_t size : {affine.factors.size(), affine.addends.size()}) {
            if (size == 1 || size == builder_.shape().axes().back()) continue;
            builder_.unsupported("a scaling along another axis than the last");
        }
        check_other_options();
        builder_.transform(affine);
    }

    void rescale() {
        transform({numbers_in(options_.at("scale")), numbers_in(options_.at("offset"))});
    }

    void normalize() {
        require_last_axis();
        const auto axis = options_.find("axis");
        const bool is_per_channel = axis && !axis->items().empty();
        // The statistics are in the config if they were given, and are weights if they were learnt.
        const auto statistic = [&](const char* key) {
            if (const auto given = options_.find(key)) return numbers_in(*given);
            const Sizes sizes = is_per_channel ? Sizes{builder_.shape().axes().back()} : Sizes{};
            return tensor_of(sizes, next_array(sizes)).values;
        };
        const std::vector<double> means = statistic("mean");
        const std::vector<double> variances = statistic("variance");
        Affine affine;
        for (std::size_t index = 0; !means.empty() && !variances.empty() &&
                                    index < std::max(means.size(), variances.size());
             ++index) {
            constexpr double least_deviation = 1e-7;  // Keras's epsilon.
            const double deviation = std::sqrt(variances[index % variances.size()]);
            affine.factors.push_back(1 / std::max(deviation, least_deviation));
            affine.addends.push_back(-means[index % means.size()] * affine.factors.back());
        }
        transform(affine);
    }

    void reshape() {
        Sizes sizes = Tensor{{}, numbers_in(options_.at("target_shape"))}.integers();
        check_other_options();
        fill_open_axis(sizes, builder_.shape().values());
        const bool fits = count_of(sizes) == builder_.shape().values();
        if (fits && sizes.size() == 1) return builder_.make_flat();
        if (!fits || !builder_.layers().empty()) {
            builder_.unsupported("reshaping, other than of the input or to one axis,");
        }
        builder_.set_input(sizes);
    }

    Options options_;
    const std::string& path_;
    const WeightSource& weights_;
    ModelBuilder& builder_;
    int arrays_ = 0;
};

}  // namespace

void read_layer(const std::string& type, const JsonValue& config, const std::string& path,
                const WeightSource& weights, ModelBuilder& builder) {
    LayerReader(config, path, weights, builder).read(type);
}

}  // namespace fedling::exchange::keras
