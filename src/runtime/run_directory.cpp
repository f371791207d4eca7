#include <fedling/runtime/run_directory.hpp>

#include <array>
#include <utility>

namespace fedling {
namespace {

constexpr const char* checkpoint_name = "checkpoint.bin";
constexpr const char* workers_name = "workers.csv";
/// In the order of removal: what marks a run as finished, or as one to resume, goes first, and what
/// shows that the rest are a run's goes last.
constexpr std::array result_names{summary_file_name, checkpoint_name, model_file_name,
                                  report_file_name,  workers_name,    metrics_file_name,
                                  run_job_file_name};

bool is_present(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

/// Users have files called workers.csv or summary.json too.
bool holds_a_run(const std::filesystem::path& directory) {
    const auto has = [&directory](const char* name) { return is_present(directory / name); };
    return has(metrics_file_name) || has(checkpoint_name) || has(run_job_file_name) ||
           (has(summary_file_name) && has(model_file_name) && has(report_file_name));
}

void remove_result(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::remove(path, error);
    if (error) throw RunError({path.string(), "", "cannot be removed: " + error.message(), ""});
}

}  // namespace

RunDirectory::RunDirectory(std::filesystem::path path, Existing existing)
    : path_(std::move(path)), lock_(path_) {
    if (existing == Existing::resume && is_present(checkpoint_path())) return;
    const bool is_run = holds_a_run(path_);
    for (const std::string name : result_names) {
        if (!is_present(path_ / name)) continue;
        if (!is_run) {
            throw InputError({path_.string(), "",
                              "has a " + name + " that is not a run's, and a run would replace it",
                              "choose another directory, or move that file"});
        }
        if (existing != Existing::overwrite) {
            throw InputError({path_.string(), "", "already has the " + name + " of another run",
                              "choose another directory, or add --overwrite to replace that run"});
        }
        // This may be the very job that is running, so only `record_job` replaces it.
        if (name != run_job_file_name) remove_result(path_ / name);
    }
}

std::filesystem::path RunDirectory::checkpoint_path() const {
    return path_ / checkpoint_name;
}

bool RunDirectory::is_finished() const {
    return is_present(path_ / summary_file_name);
}

void RunDirectory::add_metrics(const Record& line) const {
    append_to_file(path_ / metrics_file_name, bytes_of(line.json() + '\n'));
}

void RunDirectory::rewind(std::size_t count) const {
    for (const char* name : {summary_file_name, report_file_name, workers_name})
        remove_result(path_ / name);
    const auto metrics = path_ / metrics_file_name;
    if (!is_present(metrics)) return;
    const std::string lines = read_file(metrics, largest_file_bytes);
    std::size_t kept_bytes = 0;
    for (; count > 0; --count) {
        const std::size_t end = lines.find('\n', kept_bytes);
        if (end == std::string::npos) break;
        kept_bytes = end + 1;
    }
    if (kept_bytes < lines.size()) replace_file(metrics, bytes_of(lines).first(kept_bytes));
}

void RunDirectory::record_job(const Job& job) const {
    if (job.data.train.empty()) return remove_result(path_ / run_job_file_name);
    replace_file(path_ / run_job_file_name, bytes_of(to_json(job) + '\n'));
}

void RunDirectory::finish(const Model& model, const Record& summary,
                          const RunDetails& details) const {
    model.save(path_ / model_file_name);
    RunHistory history = RunHistory::load(path_);
    history.set_summary(summary.json());
    // These two are new, and are not worth a wait for the disk.
    append_to_file(path_ / report_file_name, bytes_of(run_page(history, details).html()));
    if (!details.workers.rows.empty()) {
        append_to_file(path_ / workers_name, bytes_of(details.workers.csv()));
    }
    replace_file(path_ / summary_file_name, bytes_of(summary.indented_json()));
}

void RunDirectory::report_failure(const RunDetails& details, const char* why) const noexcept try {
    // A run that did nothing must not make the next one ask for --overwrite.
    const RunHistory history = RunHistory::load(path_);
    if (history.steps() > 0) failure_page(history, details, why).save(path_ / report_file_name);
} catch (const std::exception&) {
    return;  // The run's own failure is the one to tell.
}

Record summary_of(const Model& model, std::uint64_t train_examples,
                  const std::optional<Evaluation>& test) {
    Record summary{{"parameters", model.parameters().size()}, {"train_examples", train_examples}};
    if (test) summary.add(test->record());
    return summary;
}

}  // namespace fedling
