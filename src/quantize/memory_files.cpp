#include <array>

#include <fmt/core.h>

#include <fedling/quantize/fixed_model.hpp>
#include <fedling/support/files.hpp>

#include "c_api/fixed_layers.hpp"

namespace fedling {
namespace {

namespace fs = std::filesystem;
using Values = std::vector<std::int16_t>;
using Words = std::vector<std::int64_t>;

constexpr int format_version = 1;
constexpr const char* manifest_name = "manifest.json";
constexpr std::array type_names{"conv", "dense", "scale", "max_pool", "average_pool", "table"};
constexpr std::array weight_orders{
    "out, kernel_row, kernel_column, in", "out, in", "channel", "", "", "input, from the lowest"};
constexpr std::array roles{"weights", "biases", "multipliers", "shifts", "input", "output"};

std::vector<std::uint32_t> listed(std::span<const std::uint32_t> sizes) {
    return {sizes.begin(), sizes.end()};
}

Words words_of(const std::vector<Values>& vectors) {
    Words words;
    for (const Values& values : vectors) words.insert(words.end(), values.begin(), values.end());
    return words;
}

Words column_of(const FixedLayer& layer, auto member) {
    Words words;
    for (const fedling_fixed_channel& channel : layer.channels) words.push_back(channel.*member);
    return words;
}

/// Each word in two's complement, in as many hexadecimal digits as `bits` take.
std::string hexadecimal(const Words& words, int bits, std::string_view separator) {
    std::string text;
    for (const std::int64_t word : words) {
        if (!text.empty()) text += separator;
        text += fmt::format("{:0{}x}", word & ((std::int64_t{1} << bits) - 1), (bits + 3) / 4);
    }
    return text;
}

class MemoryFiles {
public:
    MemoryFiles(const FixedModel& model, const fs::path& directory)
        : model_(model), parts_(model.parts()), directory_(directory) {}

    void save() const {
        std::error_code ignored;  // Writing reports a failure.
        fs::create_directories(directory_, ignored);
        remove_earlier_export();
        std::vector<Record> layers;
        std::string instances;
        std::vector<Values> inputs = parts_.test_inputs;
        for (std::size_t index = 0; index < parts_.layers.size(); ++index) {
            std::vector<Values> outputs;
            outputs.reserve(inputs.size());
            for (const Values& values : inputs) outputs.push_back(model_.run_layer(index, values));
            const std::string name = fmt::format("layer{}", index);
            const FixedLayer& layer = parts_.layers[index];
            layers.push_back(
                record_of(layer, name).add("files", save_layer(layer, name, inputs, outputs)));
            instances += instance_of(layer, name);
            inputs = std::move(outputs);
        }
        write("layers.vh", instances);
        write(manifest_name,
              manifest(layers).indented_json());  // Last, as the mark of a whole set.
    }

private:
    /// There are dozens of files, which can be made again, so none waits for the disk.
    void write(const std::string& name, const std::string& text) const {
        std::error_code error;
        fs::remove(directory_ / name, error);
        if (error)
            throw RunError(
                {(directory_ / name).string(), "", "cannot be replaced: " + error.message(), ""});
        append_to_file(directory_ / name, bytes_of(text));
    }

    /// A longer model's files must not pass for this one's.
    void remove_earlier_export() const {
        std::error_code ignored;
        fs::remove(directory_ / manifest_name, ignored);
        for (std::size_t index = 0, removed = 1; removed > 0; ++index) {
            removed = 0;
            for (const char* role : roles) {
                for (const char* extension : {"mem", "coe"}) {
                    const std::string name = fmt::format("layer{}_{}.{}", index, role, extension);
                    if (fs::remove(directory_ / name, ignored)) ++removed;
                }
            }
        }
    }

    [[nodiscard]] Record save_layer(const FixedLayer& layer, const std::string& name,
                                    const std::vector<Values>& inputs,
                                    const std::vector<Values>& outputs) const {
        struct Memory {
            Words words;
            int bits;
            bool is_signed;
        };
        const std::array<Memory, roles.size()> memories{
            {{words_of({layer.weights}), parts_.bits, true},
             {column_of(layer, &fedling_fixed_channel::bias), layer.form.sum_bits, true},
             {column_of(layer, &fedling_fixed_channel::multiplier), 16, false},
             {column_of(layer, &fedling_fixed_channel::shift), 6, false},
             {words_of(inputs), parts_.bits, true},
             {words_of(outputs), parts_.bits, true}}};
        Record files;
        for (std::size_t role = 0; role < roles.size(); ++role) {
            const auto& [words, bits, is_signed] = memories[role];
            if (words.empty()) continue;
            const std::string stem = fmt::format("{}_{}", name, roles[role]);
            write(stem + ".mem", hexadecimal(words, bits, "\n") + '\n');
            write(stem + ".coe",
                  "memory_initialization_radix=16;\nmemory_initialization_vector=\n" +
                      hexadecimal(words, bits, ",\n") + ";\n");
            files.add(roles[role], Record{{"mem", stem + ".mem"},
                                          {"coe", stem + ".coe"},
                                          {"words", words.size()},
                                          {"bits", bits},
                                          {"signed", is_signed},
                                          {"least", std::ranges::min(words)},
                                          {"greatest", std::ranges::max(words)}});
        }
        return files;
    }

    static Record record_of(const FixedLayer& layer, const std::string& name) {
        const fedling_fixed_layer& form = layer.form;
        Record record{{"name", name},
                      {"type", type_names[form.type]},
                      {"source_layer", layer.source},
                      {"input_shape", listed(form.input)},
                      {"output_shape", listed(form.output)},
                      {"window", listed(form.window)},
                      {"stride", listed(form.stride)},
                      {"padding_before", listed(form.padding)},
                      {"input_scale", layer.input_scale},
                      {"input_zero", form.input_zero},
                      {"output_scale", layer.output_scale},
                      {"output_zero", form.output_zero},
                      {"lowest_output", form.lowest},
                      {"sum_bits", form.sum_bits}};
        if (!layer.weights.empty()) record.add("weight_order", weight_orders[form.type]);
        if (!layer.weight_scales.empty()) record.add("weight_scales", layer.weight_scales);
        return record;
    }

    [[nodiscard]] std::string instance_of(const FixedLayer& layer, const std::string& name) const {
        const fedling_fixed_layer& form = layer.form;
        return fmt::format(R"(fedling_layer #(
    .NAME("{0}"), .TYPE("{1}"), .BITS({2}), .SUM_BITS({3}), .VECTORS({4}), .WEIGHTS({5}), .CHANNELS({6}),
    .IN_H({7}), .IN_W({8}), .IN_C({9}), .OUT_H({10}), .OUT_W({11}), .OUT_C({12}),
    .WINDOW_H({13}), .WINDOW_W({14}), .STRIDE_H({15}), .STRIDE_W({16}), .PAD_TOP({17}), .PAD_LEFT({18}),
    .INPUT_ZERO({19}), .OUTPUT_ZERO({20}), .LOWEST({21})
) {0} ();
)",
                           name, type_names[form.type], parts_.bits, form.sum_bits,
                           parts_.test_inputs.size(), layer.weights.size(), layer.channels.size(),
                           form.input[0], form.input[1], form.input[2], form.output[0],
                           form.output[1], form.output[2], form.window[0], form.window[1],
                           form.stride[0], form.stride[1], form.padding[0], form.padding[1],
                           form.input_zero, form.output_zero, form.lowest);
    }

    [[nodiscard]] Record manifest(const std::vector<Record>& layers) const {
        const fedling_fixed_model& view = model_.view();
        std::vector<Record> conversions;
        for (const fedling_fixed_input& input : parts_.inputs) {
            conversions.push_back({{"multiplier", input.multiplier},
                                   {"exponent", input.exponent},
                                   {"offset", input.offset}});
            if (view.fills_missing) conversions.back().add("missing", input.missing);
        }
        const auto floats = [&](const float* values) {
            return std::vector(values, values + model_.output_count());
        };
        return {{"format", "fedling-mem"},
                {"format_version", format_version},
                {"bits", parts_.bits},
                {"activation_order", "vector, row, column, channel"},
                {"test_vectors", parts_.test_inputs.size()},
                {"input", Record{{"shape", listed(parts_.input.axes())},
                                 {"columns", parts_.schema.columns},
                                 {"from_raw", conversions}}},
                {"layers", layers},
                {"output", Record{{"classes", parts_.schema.classes},
                                  {"omitted_activation", name_of(parts_.omitted)},
                                  {"threshold", view.threshold},
                                  {"offsets", floats(view.offsets)},
                                  {"steps", floats(view.steps)}}}};
    }

    const FixedModel& model_;
    const FixedParts& parts_;
    const fs::path& directory_;
};

}  // namespace

void save_memory_files(const FixedModel& model, const fs::path& directory) {
    MemoryFiles(model, directory).save();
}

}  // namespace fedling
