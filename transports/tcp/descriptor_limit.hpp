#pragma once

#include <fedling/support/error.hpp>

namespace fedling::tcp {

/// Whether keeping `descriptor` leaves the process enough for its files, such as a checkpoint.
/// Raises the soft limit on open files when it is needed and allowed.
[[nodiscard]] bool leaves_descriptors_spare(int descriptor);

[[nodiscard]] Diagnosis out_of_descriptors();

}  // namespace fedling::tcp
