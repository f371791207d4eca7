#pragma once

#include <fedling/c_api/leader.h>
#include <fedling/federation/leader_protocol.hpp>

#include "c_api/memory.hpp"

/// What a leader makes of a `fedling_job`.
namespace fedling::c_api {

[[nodiscard]] fedling_status check(const fedling_job* job) noexcept;

// The rest take a job that `check` has accepted.

/// Without the limits on workers. The list of classes goes into `memory`.
[[nodiscard]] LeaderConfig config_of(const fedling_job& job, Memory& memory) noexcept;

/// Equal for jobs that differ only in their number of rounds and their patience.
[[nodiscard]] std::uint64_t run_digest(const fedling_job& job) noexcept;

/// Encodes a `SchemaView` into `memory`, or returns none if the workers' rows do not suit the job.
[[nodiscard]] Bytes make_schema(const fedling_job& job, const RowLayout& expected,
                                const SummaryView& pooled, Memory& memory) noexcept;

}  // namespace fedling::c_api
