#include <algorithm>

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/file_kinds.hpp"

namespace fedling::cli {
namespace {

/// Checks the destination, and returns the name of the constant.
std::string prepare(const HeaderArguments& header) {
    const std::filesystem::path out = header.out;
    const std::string extension = lower_case(out.extension().string());
    if (extension != ".h" && extension != ".hpp") {
        throw InputError({header.out, "", "is not a header", "end its name in .h"});
    }
    std::error_code ignored;
    if (!header.overwrite && std::filesystem::exists(out, ignored)) {
        throw InputError({header.out, "", "already exists",
                          "give --out another name, or add --overwrite to replace it"});
    }
    std::filesystem::create_directories(out.parent_path(), ignored);  // Saving reports a failure.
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

}  // namespace

std::string constant_name(const HeaderArguments& header) {
    if (!header.name.empty()) return header.name;
    std::string name = std::filesystem::path(header.out).stem().string();
    std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
    return name;
}

void run(const ExportCommand& command) {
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
    if (command.rows != 0 && command.rows < data.size()) {
        // Evenly spaced, since files are often sorted by class.
        std::vector<std::uint32_t> rows(command.rows);
        for (std::uint64_t index = 0; index < rows.size(); ++index) {
            rows[index] = static_cast<std::uint32_t>(index * data.size() / rows.size());
        }
        data = data.subset(std::move(rows));
    }
    replace_file(command.header.out, bytes_of(c_header(data, name)));
    announce(counted(data.size(), "row") + " of the fedling_data", name, command.header);
}

}  // namespace fedling::cli
