#include "runtime/resume.hpp"

#include <algorithm>
#include <filesystem>

#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "support/json.hpp"

namespace fedling {

std::optional<Checkpoint> checkpoint_to_resume(const RunDirectory& directory, const Job& job,
                                               std::size_t strategy_state_bytes) {
    const std::filesystem::path path = directory.checkpoint_path();
    if (!std::filesystem::exists(path)) return std::nullopt;
    Checkpoint checkpoint =
        decode_checkpoint(bytes_of(read_file(path, largest_file_bytes)), path.string());
    const auto refuse = [&](const std::string& cause, const std::string& fix) {
        throw InputError({.file = directory.path().string(),
                          .cause = cause,
                          .fix = fix + ", choose another --out, or start afresh with --overwrite"});
    };

    // Parsing it again fills in any setting that has been added to Fedling since.
    Job earlier = parse_job(checkpoint.job, path);
    const bool stopped_early =
        directory.is_finished() && checkpoint.rounds_done < earlier.federation.rounds;
    if (stopped_early) {
        refuse("holds a run that stopped early, after " + counted(checkpoint.rounds_done, "round"),
               "use its model");
    }
    earlier.federation.rounds = std::max(earlier.federation.rounds, job.federation.rounds);
    const auto as_json = [&](const Job& one) { return JsonValue::parse(to_json(one), job.source); };
    if (const auto key = as_json(earlier).first_difference(as_json(job))) {
        refuse("holds a run of another job, which differs in " + *key, "undo the change");
    }
    if (checkpoint.parameters.size() != validate(job).parameters ||
        checkpoint.rounds_done > job.federation.rounds ||
        checkpoint.strategy_state.size() != strategy_state_bytes) {
        refuse("holds a run with another model or strategy", "use the same as before");
    }
    if (checkpoint.rounds_done == job.federation.rounds && directory.is_finished()) {
        refuse("holds a run that has finished its " + counted(checkpoint.rounds_done, "round"),
               "add rounds with --set federation.rounds=N");
    }
    return checkpoint;
}

}  // namespace fedling
