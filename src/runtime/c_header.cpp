#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "runtime/c_writer.hpp"
#include "runtime/private_file.hpp"
#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

int number(auto choice) {
    return static_cast<int>(choice);
}

std::string c_layer(const Layer& layer) {
    return fmt::format(
        "/* {} */ {{{}, {}, {}, {}, {}, {}, {}, {}, {{{}, {}}}, {{{}, {}}}, {}, {}, {}}}",
        name_of(layer.type), number(layer.type), number(layer.activation), number(layer.padding),
        number(layer.initializer), layer.bias, layer.frozen, layer.return_sequences, layer.units,
        layer.window.height, layer.window.width, layer.stride.height, layer.stride.width,
        c_float(layer.rate), c_float(layer.epsilon), layer.vocabulary);
}

std::vector<std::string> model_members(CWriter& writer, const JobModel& model,
                                       std::span<const float> parameters, Bytes schema) {
    const auto& input = model.input.sizes;
    return {fmt::format("{{{}, {}, {}}}", input[0], input[1], input[2]),
            writer.array("fedling_layer", "layers", model.layers.size(),
                         [&](std::size_t index) { return c_layer(model.layers[index]); }),
            std::to_string(model.layers.size()),
            writer.array("float", "parameters", parameters.size(),
                         [&](std::size_t index) { return c_float(parameters[index]); }),
            writer.bytes("schema", schema),
            std::to_string(schema.size())};
}

std::string braced(const std::vector<std::string>& members) {
    std::string text;
    for (const std::string& member : members) text += (text.empty() ? "{" : ", ") + member;
    return text + '}';
}

std::string c_training(const TrainingSettings& settings) {
    return fmt::format("/* training */ {{{}, {}, {}, {}, {}, {}, {}, {}, {}}}",
                       number(settings.loss), number(settings.optimizer),
                       c_float(settings.learning_rate), settings.batch_size,
                       c_float(settings.momentum), c_float(settings.weight_decay),
                       c_float(settings.beta1), c_float(settings.beta2), c_float(settings.epsilon));
}

std::string c_federation(const FederationSettings& settings) {
    return fmt::format("/* federation */ {{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}",
                       settings.workers, settings.rounds, settings.local_epochs,
                       c_float(settings.fraction), number(settings.strategy),
                       number(settings.weighting), c_float(settings.quorum),
                       settings.round_deadline, settings.worker_timeout, settings.abandon_after,
                       number(settings.codec), c_float(settings.compact_step));
}

/// A job is refused rather than run without part of it.
void check_a_board_can_lead(const Job& job) {
    const std::string fix = "lead it from a PC, with boards as its workers, or ";
    const StrategyType strategy = job.federation.strategy;
    if (strategy != StrategyType::fedavg && strategy != StrategyType::replace) {
        throw InputError({job.source, "federation.strategy", "is not one that a board can lead",
                          fix + "use fedavg or replace"});
    }
    if (job.federation.split.cut != 0) {
        throw InputError({job.source, "federation.split", "is not applied by a board that leads",
                          fix + "leave it out"});
    }
    if (job.federation.balance_classes) {
        throw InputError({job.source, "federation.balance_classes",
                          "is not applied by a board that leads", fix + "leave it out"});
    }
    if (job.base) {
        throw InputError({job.source, "base", "is not read by a board that leads",
                          "lead it from a PC, with boards as its workers"});
    }
    if (job.data.text || !job.data.categories.empty()) {
        throw InputError({job.source, job.data.text ? "data.text" : "data.categories",
                          "is not agreed on by a board that leads", "lead it from a PC"});
    }
    if (job.training.early_stopping.patience > 0) {
        throw InputError({job.source, "training.early_stopping",
                          "is not applied by a board that leads",
                          fix + "add --set training.early_stopping.patience=0"});
    }
    if (job.training.schedule != Schedule{}) {
        throw InputError({job.source, "training.schedule", "is not applied by a board that leads",
                          fix + "leave it out"});
    }
}

bool is_byte(float value) {
    return value >= 0 && value <= 255 && value == std::floor(value);
}

}  // namespace

std::string c_header(const ModelFile& model, std::string_view name) {
    const std::uint32_t outputs = validate(model).output.values();
    const RowLayout layout{.features = model.model.input.values(),
                           .targets = model.schema.classes.empty() ? outputs : 0};
    CWriter writer(name, fmt::format("A model of {}, {} and {}.", counted(layout.features, "input"),
                                     counted(outputs, "output"),
                                     counted(model.parameters.size(), "parameter")));
    // Firmware gives the model word indices, and a 0 or 1 for each category.
    Schema numeric = model.schema;
    numeric.categories.clear();
    numeric.vocabulary.clear();
    const std::vector<std::byte> schema = encode_schema(numeric, layout);
    return writer.finish("fedling_model",
                         model_members(writer, model.model, model.parameters, schema));
}

std::string c_header(const Job& job, std::string_view name) {
    validate(job);
    check_a_board_can_lead(job);
    CWriter writer(name, "A job for a leader.");
    const SchemaRules rules = schema_rules(job);
    const std::string recipe = data_recipe(job);
    return writer.finish(
        "fedling_job",
        {fmt::format("/* seed */ {}U", job.seed),
         "/* model */ " + braced(model_members(writer, job.model, {}, {})),
         c_training(job.training.settings()), c_federation(job.federation.settings()),
         fmt::format("/* rules */ {{{}, {}, {}, {}, {}, {}, {}}}", rules.task == Task::regression,
                     rules.standardize_features, rules.standardize_targets, rules.fill_missing,
                     c_float(rules.divide_by), writer.strings("classes", rules.classes),
                     rules.classes.size()),
         writer.bytes("recipe", bytes_of(recipe)), std::to_string(recipe.size())});
}

std::string c_header(const Dataset& data, std::string_view name) {
    if (!data.table().sentences.empty() || !data.table().categories.empty()) {
        throw InputError({data.file(), "", "has text, and a board's rows are numbers",
                          "give the board word indices, or a column of 0 or 1 for each category"});
    }
    // This refuses what no leader would accept.
    const std::vector<std::byte> encoded = encode_summary({data}, data.feature_count(), false);
    const auto checked = parse_summary(encoded);
    if (!checked) throw InputError({.file = data.file(), .cause = "has too many classes"});
    const DataSummary summary = decode_summary(*checked);
    const std::size_t width = data.feature_count();
    const std::size_t targets = data.table().target_count;
    std::vector<float> values(data.size() * width);
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        data.read_features(row, std::span(values).subspan(row * width, width));
    }
    const bool as_bytes = std::ranges::all_of(values, is_byte);
    const auto row_of = [](std::size_t index) { return static_cast<std::uint32_t>(index); };

    CWriter writer(
        name, fmt::format("{} of {}.", counted(data.size(), "row"), counted(width, "feature")));
    return writer.finish(
        "fedling_data",
        {fmt::format("{}, {}, {}, {}", data.size(), width, targets, summary.classes.size()),
         writer.strings("classes", summary.classes), writer.strings("columns", summary.columns),
         writer.strings("target_columns", summary.targets),
         writer.array("float", "floats", as_bytes ? 0 : values.size(),
                      [&](std::size_t index) { return c_float(values[index]); }),
         writer.array("uint8_t", "bytes", as_bytes ? values.size() : 0,
                      [&](std::size_t index) { return std::to_string(number(values[index])); }),
         writer.array("uint16_t", "labels", targets == 0 ? data.size() : 0,
                      [&](std::size_t row) {
                          const auto found =
                              std::ranges::find(summary.classes, data.label(row_of(row)));
                          return std::to_string(found - summary.classes.begin());
                      }),
         writer.array("float", "targets", data.size() * targets,
                      [&](std::size_t index) {
                          return c_float(data.targets(row_of(index / targets))[index % targets]);
                      }),
         "NULL, NULL"});
}

std::string c_array(Bytes bytes, std::string_view name) {
    return CWriter::plain_array(name, bytes);
}

void save_c_header(const Key& key, std::string_view name, const std::filesystem::path& file) {
    CWriter writer(name, "A secret: keep this file, and any image made from it, to yourself.");
    // The secret enters the text last, in place, so that no copy of it is left unwiped.
    constexpr std::string_view blank = "0x__";
    PrivateText header{writer.finish(
        "fedling_key",
        {"&fedling_noise", key.is_fleet() ? "NULL" : c_string(key.name()),
         braced(std::vector(key.secret().size(), std::string(blank))),
         writer.strings("revoked", key.revoked()), std::to_string(key.revoked().size())})};
    std::size_t place = header.text.rfind("{0x__");
    for (const std::byte byte : key.secret()) {
        place = header.text.find(blank, place);
        constexpr std::string_view digits = "0123456789abcdef";
        const char literal[]{'0', 'x', digits[number(byte) >> 4], digits[number(byte) & 15]};
        std::ranges::copy(literal, &header.text[place]);
    }
    create_private_file(file, header.text);
}

}  // namespace fedling
