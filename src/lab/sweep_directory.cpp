#include "lab/sweep_directory.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

#include <fedling/report/run_history.hpp>

#include "job/fields.hpp"
#include "lab/sweep_report.hpp"

namespace fedling {
namespace {

constexpr std::uint64_t record_version = 1;
constexpr const char* records_name = "runs.jsonl";
constexpr const char* table_name = "results.csv";
constexpr const char* best_job_name = "best.json";

std::pair<RunIdentity, SweepRun> parse_record(std::string_view line, const std::string& place) {
    const JsonValue record = JsonValue::parse(line, place);
    check_version(record.at("version").whole_number(UINT32_MAX), record_version, place);
    // Parsing the job again fills in any setting that has been added to Fedling since.
    const RunIdentity identity{
        to_json(parse_job(record.at("job").json(), place)),
        record.at("simulated").flag() ? SweepMode::simulate : SweepMode::train,
        record.at("data_digest").whole_number(UINT64_MAX)};
    if (const auto failure = record.find("failure")) return {identity, {failure->text()}};
    SweepRun run{.validation_score = record.at("validation_score").number(),
                 .validation_loss = record.at("validation_loss").number(),
                 .bytes = record.at("bytes").whole_number(UINT64_MAX),
                 .seconds = record.at("seconds").number()};
    if (const auto score = record.find("test_score")) run.test_score = score->number();
    for (const JsonValue& score : record.at("curve").items()) run.curve.push_back(score.number());
    if (run.curve.empty()) record.at("curve").expected("a list of scores");
    return {identity, run};
}

}  // namespace

SweepDirectory::SweepDirectory(std::filesystem::path path, bool overwrite)
    : path_(std::move(path)), lock_(path_) {
    const auto has = [this](const char* name) { return std::filesystem::exists(path_ / name); };
    if (has(metrics_file_name)) {
        throw InputError({path_.string(), "",
                          fmt::format("already has the {} of another run", metrics_file_name),
                          "give the sweep a directory of its own"});
    }
    const bool is_sweep = has(records_name);
    if (is_sweep && !overwrite) {
        read_records();
        return;
    }
    // The records go last, since they show that the rest are a sweep's.
    for (const char* name : {best_job_name, table_name, report_file_name, records_name}) {
        if (!is_sweep && has(name)) {
            throw InputError(
                {path_.string(), "",
                 fmt::format("has a {} that is not a sweep's, and a sweep would replace it", name),
                 "choose another directory, or move that file"});
        }
        std::filesystem::remove(path_ / name);
    }
}

void SweepDirectory::read_records() {
    const std::filesystem::path file = path_ / records_name;
    const std::string text = read_file(file, largest_file_bytes);
    std::size_t start = 0;
    for (std::size_t number = 1; text.find('\n', start) != std::string::npos; ++number) {
        const std::size_t end = text.find('\n', start);
        try {
            earlier_.insert(parse_record(text.substr(start, end - start), file.string()));
        } catch (const InputError& error) {
            throw InputError({file.string(), fmt::format("line {}", number),
                              "cannot be resumed from, since it " + error.diagnosis().cause,
                              "use the release that wrote it, or start afresh with --overwrite"});
        }
        start = end + 1;
    }
    // The rest is a line that an interruption tore.
    if (start < text.size()) replace_file(file, bytes_of(text).first(start));
}

void SweepDirectory::record(const RunIdentity& identity, const SweepRun& run) const {
    Record line{{"version", record_version},
                {"simulated", identity.mode == SweepMode::simulate},
                {"data_digest", identity.data_digest}};
    if (run.failure.empty()) {
        line.add({{"validation_score", run.validation_score},
                  {"validation_loss", run.validation_loss},
                  {"bytes", run.bytes},
                  {"seconds", run.seconds},
                  {"curve", run.curve}});
        if (run.test_score) line.add("test_score", *run.test_score);
    } else {
        line.add("failure", run.failure);
    }
    std::string text = line.json();
    text.insert(text.size() - 1, ", \"job\": " + identity.job);
    append_to_file(path_ / records_name, bytes_of(text + '\n'));
}

void SweepDirectory::finish(const std::vector<SweepAxis>& axes, const SweepResult& result) const {
    replace_file(path_ / table_name, bytes_of(results_sheet(axes, result).csv()));
    sweep_page(run_name(path_), axes, result).save(path_ / report_file_name);
    const Job& best = result.settings.front().job;
    replace_file(path_ / best_job_name,
                 bytes_of(JsonValue::parse(to_json(best), best.source).json(2) + '\n'));
}

}  // namespace fedling
