#include <fedling/runtime/run_directory.hpp>

#include <array>
#include <utility>

namespace fedling {
namespace {

constexpr const char* checkpoint_name = "checkpoint.bin";
constexpr const char* workers_name = "workers.csv";
/// In the order of removal: what marks a run as finished, or as one to resume, goes first.
constexpr std::array result_names{summary_file_name, checkpoint_name,  model_file_name,
                                  metrics_file_name, report_file_name, workers_name,
                                  run_job_file_name};

bool is_present(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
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
    for (const char* name : result_names) {
        if (existing == Existing::overwrite) {
            remove_result(path_ / name);
        } else if (is_present(path_ / name)) {
            throw InputError({path_.string(), "",
                              std::string("already has the ") + name + " of another run",
                              "choose another directory, or add --overwrite to replace that run"});
        }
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
    if (job.data.train.empty()) return;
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
