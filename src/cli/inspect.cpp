#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <fedling/codec/activations.hpp>
#include <fedling/data/images.hpp>
#include <fedling/data/outline.hpp>
#include <fedling/federation/batches.hpp>
#include <fedling/federation/split_plan.hpp>
#include <fedling/federation/worker_codec.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/nn/plan.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/runtime/job_strategy.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/file_kinds.hpp"

namespace fedling::cli {
namespace {

/// Each finding in both forms: as a line for people, and as JSON.
struct Findings {
    Record json;
    std::vector<std::string> lines;

    void add(const char* key, const Record::Value& value, const char* title,
             std::string_view text) {
        json.add(key, value);
        lines.push_back(fmt::format("{:<20}{}", title, text));
    }
    void add_count(const char* key, std::uint64_t count) {
        add(key, count, key, std::to_string(count));
    }
    void add_bytes(const char* key, std::uint64_t bytes, const char* title,
                   std::string_view remark) {
        add(key, bytes, title, fmt::format("{:<11}{}", describe_bytes(bytes), remark));
    }
    /// Not rounded, since it goes into firmware.
    void add_exact(const char* key, std::uint64_t bytes, const char* title,
                   std::string_view remark) {
        add(key, bytes, title, fmt::format("{:<11}{}", fmt::format("{} B", bytes), remark));
    }
};

std::vector<std::uint32_t> axes_of(const Shape& shape) {
    return {shape.axes().begin(), shape.axes().end()};
}

void add_layers(Findings& findings, const JobModel& model) {
    const auto add_line = [&](const auto& index, std::string_view type, const Shape& shape,
                              const auto& count) {
        findings.lines.push_back(fmt::format("{:>3}  {:<24}{:<16}{:>10}", index, type,
                                             fedling::describe(shape.axes()), count));
    };
    findings.lines.push_back(
        fmt::format("{:5}{:<24}{:<16}{}", "", "layer", "output", "parameters"));
    add_line("", "input", model.input, 0);
    std::vector<Record> layers;
    Shape shape = model.input;
    for (const Layer& layer : model.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        const std::uint32_t parameters = sizes.parameters();
        shape = sizes.output;
        std::string type(name_of(layer.type));
        if (layer.activation != Activation::linear)
            type += fmt::format(", {}", name_of(layer.activation));
        add_line(layers.size(), type, shape, parameters);
        layers.push_back({{"type", name_of(layer.type)},
                          {"output", axes_of(shape)},
                          {"parameters", parameters}});
    }
    findings.lines.emplace_back();
    findings.json.add("input", axes_of(model.input)).add("layers", layers);
}

Plan checked(const Result<Plan, ModelFault>& plan) {
    if (!plan) throw InputError(fedling::describe(plan.fault()));
    return *plan;
}

/// Returns the bytes of the weights.
std::uint64_t add_model(Findings& findings, const JobModel& model, const InspectCommand& command) {
    add_layers(findings, model);
    const PlanOptions options;
    const Plan plan = checked(plan_inference(model.architecture(), 1, options));
    const std::uint64_t weights = std::uint64_t{plan.parameters} * sizeof(float);
    findings.add_count("parameters", plan.parameters);
    const std::string device =
        command.device.empty() ? std::string(name_of(*options.kernels)) : command.device;
    findings.add("device", device, "planned for", device);
    findings.add_bytes("weight_bytes", weights, "weights", "as float32");
    if (command.device.empty()) {
        findings.add_bytes("inference_bytes", plan.arena_bytes, "memory to predict",
                           "beside the weights");
    } else {
        findings.add_exact("inference_bytes", board_predictor_bytes(model), "memory to predict",
                           "with the weights in flash");
    }
    return weights;
}

void add_codec(Findings& findings, const CodecSettings& codec, std::size_t parameters) {
    findings.add("codec", name_of(codec.type), "codec", name_of(codec.type));
    if (const std::size_t bytes = WorkerCodec::memory_bytes(codec.type, parameters); bytes > 0) {
        findings.add_bytes("codec_bytes", bytes, "memory for it",
                           "on each worker; one without it uses float32");
    } else {
        findings.json.add("codec_bytes", bytes);
    }
    const std::string_view caveat =
        codec.type == CodecType::compact ? "; an estimate, since the data decides" : "";
    findings.add_bytes("round_bytes_per_worker", 2 * typical_bytes(codec, parameters),
                       "traffic a round",
                       fmt::format("for each worker, down and up, before framing{}", caveat));
}

void add_board_training(Findings& findings, const Job& job) {
    findings.add_exact("training_bytes", board_trainer_bytes(job), "memory to train",
                       "with the weights");
    findings.add_exact("least_training_bytes", board_trainer_bytes(job, true), "  at the least",
                       "on floats that are read in place, from flash");
    const bool has_rows =
        !job.data.train.empty() && std::ranges::all_of(job.data.train, [](const DataFile& source) {
            std::error_code ignored;
            return std::filesystem::exists(source.file, ignored);
        });
    findings.add_exact("worker_bytes",
                       board_worker_bytes(job, has_rows ? load_data(job).train : Dataset()),
                       "memory of a worker",
                       has_rows ? "with a key, on a serial line"
                                : "with a key, on a serial line, plus any names in its data");
}

void add_training(Findings& findings, const Job& job, std::uint64_t weights) {
    PlanOptions options;
    const TrainingSettings settings = worker_settings(job);
    const Plan plan = checked(plan_training(job.model.architecture(), settings, options));
    findings.add_bytes("training_bytes", weights + plan.arena_bytes, "memory to train",
                       "with the weights");
    options.budget_bytes = 0;  // The refusal tells the smallest arena.
    const std::uint64_t least =
        plan_training(job.model.architecture(), settings, options).fault().found;
    findings.add_bytes("least_training_bytes", weights + least, "  at the least",
                       "with the weights, each batch taken in parts");
}

void add_split(Findings& findings, const Job& job, bool on_board) {
    const SplitSettings& split = job.federation.split;
    const auto plan_for = [&](Role role) {
        return or_throw(plan_split(role, job.model.architecture(), worker_settings(job), split));
    };
    const SplitPlan worker = plan_for(Role::worker);
    const std::uint32_t parameters = worker.stage.parameters;
    findings.add("split_worker_parameters", parameters, "split",
                 fmt::format("workers hold {}, with {}", counted(split.cut, "layer"),
                             counted(parameters, "parameter")));
    findings.add(
        "split_activations", worker.width, "  at the cut",
        fmt::format("{} a row, as {}", counted(worker.width, "value"), name_of(split.codec)));
    if (!on_board) {
        findings.add_bytes("worker_bytes", parameters * sizeof(float) + worker.memory_bytes,
                           "  on a worker", "with its weights, and a whole batch");
    }
    findings.add_bytes("split_leader_bytes", plan_for(Role::leader).memory_bytes, "  on the leader",
                       "beside the weights");
    const std::size_t answer_bytes = schema_rules(job).task == Task::regression
                                         ? worker.outputs * sizeof(float)
                                         : sizeof(BatchLabel);
    const std::size_t value_bytes = worker.width * bytes_per_value(split.codec);
    findings.add_bytes("split_bytes_per_row", 2 * value_bytes + answer_bytes, "  traffic a row",
                       "up and down, before framing");
}

Findings inspect_job(const Job& job, const InspectCommand& command) {
    Findings findings{.json = {{"kind", "job"}}};
    const std::uint64_t weights = add_model(findings, job.model, command);
    command.device.empty() ? add_training(findings, job, weights)
                           : add_board_training(findings, job);
    const SplitSettings& split = job.federation.split;
    if (split.cut != 0) {
        add_split(findings, job, !command.device.empty());
    } else {
        findings.add_bytes("strategy_bytes", JobStrategy::memory_bytes(job), "leader's strategy",
                           "beside the weights");
    }
    const std::uint32_t frozen = measure(job.model.architecture())->frozen_parameters;
    if (frozen > 0)
        findings.add_bytes("frozen_bytes", frozen * sizeof(float), "frozen weights", "sent once");
    add_codec(findings, job.federation.settings().codec_settings(),
              measure(workers_part(job.model.architecture(), split))->parameters - frozen);
    return findings;
}

Findings inspect_model(const ModelFile& contents, const InspectCommand& command) {
    if (!command.overrides.empty()) {
        throw InputError(
            {command.file, "", "is a model, which --set cannot change", "leave out --set"});
    }
    Findings findings{.json = {{"kind", "model"}}};
    add_model(findings, contents.model, command);
    findings.add("loss", name_of(contents.loss), "loss", name_of(contents.loss));
    const auto add_names = [&findings](const char* key, const std::vector<std::string>& names) {
        if (!names.empty()) findings.add(key, names, key, listed(names));
    };
    add_names("features", contents.schema.columns);
    add_names("vocabulary", contents.schema.vocabulary);
    add_names("targets", contents.schema.targets);
    add_names("classes", contents.schema.classes);
    return findings;
}

Findings inspect_data(const DataOutline& data) {
    Findings findings{.json = {{"kind", "data"}}};
    findings.add_count("rows", data.rows);
    findings.add_count("columns", data.width);
    if (data.columns.empty()) {
        findings.add("shape", data.shape, "shape of a row", fedling::describe(data.shape));
        findings.add("has_targets", data.has_target_array, "targets beside it",
                     data.has_target_array ? "yes" : "no");
        return findings;
    }
    const auto add_line = [&findings](const auto&... cells) {
        findings.lines.push_back(fmt::format("{:>6}{:>10}{:>10}{:>10}  {}", cells...));
    };
    findings.lines.emplace_back();
    add_line("column", "numbers", "texts", "missing", "name");
    std::vector<Record> details;
    for (const DataOutline::Column& column : data.columns) {
        details.push_back({{"name", column.name},
                           {"numbers", column.numbers},
                           {"texts", column.texts},
                           {"missing", column.missing}});
        add_line(details.size(), column.numbers, column.texts, column.missing, column.name);
    }
    findings.json.add("column_details", details);
    return findings;
}

Findings inspect_images(const ImageFolder& folder) {
    print_notes(folder.notes);
    Findings findings{.json = {{"kind", "images"}}};
    findings.add_count("rows", folder.images.size());
    std::map<std::string, std::uint64_t> counts;
    for (const ImageFolder::Entry& image : folder.images) ++counts[image.label];
    std::vector<Record> classes;
    for (const auto& [label, count] : counts) {
        classes.push_back({{"name", label}, {"rows", count}});
        findings.lines.push_back(
            fmt::format("{:>8}  {}", count, label.empty() ? "(in no folder)" : label));
    }
    findings.json.add("classes", classes);
    return findings;
}

Findings inspect(const InspectCommand& command) {
    const std::filesystem::path path = command.file;
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored) &&
                                 !std::filesystem::exists(path / model_file_name, ignored) &&
                                 !std::filesystem::exists(path / "metrics.jsonl", ignored)) {
        return inspect_images(list_images(path));
    }
    if (is_model_path(path)) {
        return inspect_model(Model::load(path).contents(), command);
    }
    std::string bytes = read_file(path, largest_file_bytes);
    if (looks_like_model_file(bytes))
        return inspect_model(decode_model_file(bytes, command.file), command);
    if (is_job(path, bytes))
        return inspect_job(parse_job(std::move(bytes), path, command.overrides), command);
    return inspect_data(
        outline({command.file, std::move(bytes)}, with_overrides({}, command.overrides)));
}

}  // namespace

void run(const InspectCommand& command) {
    const Findings findings = inspect(command);
    if (command.json) return print_json(findings.json);
    for (const std::string& line : findings.lines) print_result(line);
}

}  // namespace fedling::cli
