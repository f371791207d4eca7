#pragma once

#include <string>
#include <string_view>

#include <fedling/link/handler.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/support/error.hpp>

namespace fedling {

inline constexpr std::string_view how_to_make_keys =
    "run `fedling keygen --out fleet.key` once and give the leader `--key fleet.key`; for each "
    "worker run `fedling keygen --fleet fleet.key --name NAME --out NAME.key` and give it "
    "`--key NAME.key`; a relay takes its own fleet's key as `--fleet-key`";

/// Words a fault as the end in `role` sees it. The file is left empty.
[[nodiscard]] Diagnosis describe(const LinkFault& fault, Role role);

/// A diagnosis as one printable line of a log.
[[nodiscard]] std::string line_of(Diagnosis diagnosis);

}  // namespace fedling
