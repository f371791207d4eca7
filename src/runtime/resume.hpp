#pragma once

#include <cstddef>
#include <optional>

#include <fedling/job/job.hpp>
#include <fedling/runtime/checkpoint.hpp>
#include <fedling/runtime/run_directory.hpp>

namespace fedling {

/// The checkpoint in `directory`, if it has one. Throws InputError unless it is of the same job as
/// `job` but for added rounds, and there is something left to do.
[[nodiscard]] std::optional<Checkpoint> checkpoint_to_resume(const RunDirectory& directory,
                                                             const Job& job,
                                                             std::size_t strategy_state_bytes);

}  // namespace fedling
