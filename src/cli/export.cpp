#include <algorithm>

#include <fmt/core.h>

#include <fedling/formats/exchange.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/export_fixed.hpp"
#include "cli/file_kinds.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {
namespace {

/// Checks the destination, and returns the name of the constant.
std::string prepare(const HeaderArguments& header) {
    check_extension(header.out, {".h", ".hpp"});
    check_output_file(header.out, header.overwrite);
    return constant_name(header);
}

void announce(std::string_view type, const std::string& name, const HeaderArguments& header) {
    print_message(fmt::format("wrote the {} `{}` to {}", type, name, header.out));
}

void export_key(const Key& key, const std::string& name, const HeaderArguments& header) {
    // A private file is never replaced, so it is made beside the old one and then moved.
    const std::string fresh = header.out + ".new";
    save_c_header(key, name, fresh);
    std::filesystem::rename(fresh, header.out);
    announce("fedling_key", name, header);
}

Dataset rows_of(const ExportDataCommand& command) {
    Job job = load_job(command.job.file, command.job.overrides);
    if (command.test) {
        Dataset test = load_test_set(job);
        if (!test.empty()) return test;
        throw InputError({command.job.file, "data.test", "names no rows", "add a test set"});
    }
    std::optional<Shard> shard;
    if (!command.shard.empty()) shard = parse_shard(command.shard);
    if (!command.data.file.empty()) {
        const DataFile source{command.data.file, command.data.labels};
        return load_worker_data(data_recipe(job), source, shard).train;
    }
    const Split data = load_data(job);
    if (!shard) return data.train;
    job.federation.workers = shard->count;
    return share_among_workers(job, data)[shard->index].train;
}

void export_fixed_header(const ExportCommand& command) {
    const std::string name = prepare(command.header);
    replace_file(command.header.out, bytes_of(c_header(quantize_for(command), name)));
    announce("fedling_fixed_model", name, command.header);
}

void export_memory_files(const ExportCommand& command) {
    const std::string& out = command.header.out;
    if (command.bits == 0) {
        throw InputError(
            {.place = "--format mem", .cause = "needs a width", .fix = "add --bits 8"});
    }
    std::error_code ignored;
    const bool exists = std::filesystem::exists(out, ignored);
    if (out.empty() || (exists && !std::filesystem::is_directory(out, ignored))) {
        throw InputError({out, "", "is not a directory", "give --out another name"});
    }
    if (exists && !command.header.overwrite && !std::filesystem::is_empty(out, ignored)) {
        throw InputError({out, "", "already has files",
                          "give --out another name, or add --overwrite to replace an export"});
    }
    const FixedModel model = quantize_for(command);
    save_memory_files(model, out);
    print_message(fmt::format("wrote {} and their manifest to {}",
                              counted(model.parts().layers.size(), "layer"), out));
}

/// For the formats of other runtimes, which are in float32.
void export_for_runtime(const ExportCommand& command) {
    const HeaderArguments& header = command.header;
    if (command.bits != 0 || !command.overrides.empty()) {
        const char* const option = command.bits != 0 ? "--bits" : "--set";
        throw InputError({.place = option,
                          .cause = "does not apply to --format " + command.format,
                          .fix = "leave it out, or use --format c or mem"});
    }
    const bool is_onnx = command.format == "onnx";
    const auto encoded = [&] {
        return (is_onnx ? encode_onnx : encode_tflite)(Model::load(command.file).contents());
    };
    if (!is_onnx && has_extension(header.out, {".h", ".hpp"})) {
        const std::string name = prepare(header);
        replace_file(header.out, bytes_of(c_array(bytes_of(encoded()), name)));
        return announce("array", name, header);
    }
    check_extension(header.out, {is_onnx ? ".onnx" : ".tflite"});
    check_output_file(header.out, header.overwrite);
    const std::string bytes = encoded();
    replace_file(header.out, bytes_of(bytes));
    print_message(fmt::format("wrote {} to {}", describe_bytes(bytes.size()), header.out));
}

}  // namespace

std::string constant_name(const HeaderArguments& header) {
    if (!header.name.empty()) return header.name;
    std::string name = std::filesystem::path(header.out).stem().string();
    std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
    return name;
}

void run(const ExportCommand& command) {
    if (command.format == "mem") return export_memory_files(command);
    if (command.format != "c") return export_for_runtime(command);
    if (command.bits != 0) return export_fixed_header(command);
    const std::filesystem::path path = command.file;
    const std::string name = prepare(command.header);
    const std::string bytes = is_model_path(path) ? "" : read_file(path, largest_file_bytes);
    const bool exports_job =
        !is_model_path(path) && !looks_like_model_file(bytes) && is_job(path, bytes);
    if (exports_job) {
        const Job job = parse_job(bytes, path, command.overrides);
        replace_file(command.header.out, bytes_of(c_header(job, name)));
        return announce("fedling_job", name, command.header);
    }
    if (!command.overrides.empty()) {
        throw InputError(
            {command.file, "", "is not a job, so --set cannot change it", "leave out --set"});
    }
    if (path.extension() == ".key" || bytes.starts_with("fedling-key")) {
        return export_key(Key::load(path), name, command.header);
    }
    replace_file(command.header.out, bytes_of(c_header(Model::load(path).contents(), name)));
    announce("fedling_model", name, command.header);
}

void run(const ExportDataCommand& command) {
    const std::string name = prepare(command.header);
    Dataset data = rows_of(command);
    print_notes(data.notes());
    if (command.rows != 0) data = evenly_spaced(data, command.rows);
    replace_file(command.header.out, bytes_of(c_header(data, name)));
    announce(counted(data.size(), "row") + " of the fedling_data", name, command.header);
}

}  // namespace fedling::cli
