#pragma once

#include <string>
#include <vector>

#include <fedling/lab/sweep.hpp>
#include <fedling/report/page.hpp>

namespace fedling {

/// A row for each setting, the best first. It has no times, so it is the same on every run.
[[nodiscard]] Sheet results_sheet(const std::vector<SweepAxis>& axes, const SweepResult& result);

[[nodiscard]] Page sweep_page(std::string title, const std::vector<SweepAxis>& axes,
                              const SweepResult& result);

}  // namespace fedling
