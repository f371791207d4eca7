#pragma once

#include <filesystem>
#include <span>

#include <fedling/job/job.hpp>

/// Jobs that start from a trained model (see docs/transfer.md). These throw InputError.
namespace fedling {

/// Reads the file of `base`, and puts the layers that it keeps before the job's own, which may have
/// no input. `load_job` does this for a job file. It is defined with the model file's reader.
[[nodiscard]] Job start_from(JobBase base, Job job);

/// Fills all of a valid job's parameters: from its base as far as that goes, and then at random.
void starting_parameters(const Job& job, std::span<float> parameters) noexcept;

/// Refuses a directory for results that holds the job's base, which a failed run would lose.
void check_spares_base(const Job& job, const std::filesystem::path& out);

}  // namespace fedling
