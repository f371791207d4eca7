#pragma once

#include <string>
#include <string_view>

#include <fedling/federation/messages.hpp>
#include <fedling/support/error.hpp>

namespace fedling {

/// Words a goodbye, as a cause and a fix that read the same at either end.
[[nodiscard]] Diagnosis describe(const message::Goodbye& why);

/// Whether the worker's user must change something before it can join.
[[nodiscard]] bool is_bad_input(Parting reason) noexcept;

/// Completes "the update was not used: ...".
[[nodiscard]] std::string describe(Rejection reason);
/// Its name in metrics.jsonl.
[[nodiscard]] std::string_view name_of(Rejection reason) noexcept;

/// Such as "1.5 s".
[[nodiscard]] std::string in_seconds(Milliseconds time);

/// What to try when training diverges.
inline constexpr std::string_view divergence_fix =
    "lower training.learning_rate, or scale the data with data.standardize or data.divide_by";

/// Throws the kind of error that suits `why`, as that of `who`.
[[noreturn]] void throw_parting(const message::Goodbye& why, const std::string& who);

}  // namespace fedling
