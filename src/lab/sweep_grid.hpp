#pragma once

#include <filesystem>
#include <vector>

#include <fedling/lab/sweep.hpp>

namespace fedling {

/// The mode and every setting, each with a valid job that has a validation set, and no runs yet.
/// The last axis changes fastest. Throws InputError.
[[nodiscard]] SweepResult make_grid(const std::filesystem::path& job_file,
                                    const SweepOptions& options);

}  // namespace fedling
