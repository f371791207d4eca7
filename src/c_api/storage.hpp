#pragma once

#include <fedling/c_api/port.h>
#include <fedling/spec/bytes.hpp>

namespace fedling::c_api {

/// What a slot of storage holds.
struct Snapshot {
    fedling_model model{};
    std::uint32_t round = 0;  ///< The rounds that have trained the model.
    std::uint64_t run = 0;    ///< Lets a leader know its own job again.
    Bytes roster;             ///< A leader's workers.
};

[[nodiscard]] bool is_sound(const fedling_storage& storage) noexcept;

/// Points `snapshot` at the newest whole one.
[[nodiscard]] fedling_status load(const fedling_storage& storage, Snapshot& snapshot) noexcept;

/// Writes over the other slot. It refuses to harm the model of a newer release.
[[nodiscard]] fedling_status save(const fedling_storage& storage,
                                  const Snapshot& snapshot) noexcept;

}  // namespace fedling::c_api
