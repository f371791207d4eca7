#pragma once

// An embedding's two passes.

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

/// Calls `body(found, in_table, in_batch, part)` for each vector of each index's row.
template <typename Body>
[[gnu::always_inline]] inline void for_each_lookup(Lookup lookup, const Body& body) {
    const auto rows = static_cast<float>(lookup.rows);
    for (std::size_t item = 0; item < lookup.count; ++item) {
        const float index = lookup.indices[item];
        const auto row = static_cast<std::uint32_t>(index >= 0 && index < rows ? index : 0);
        for_each_vector(lookup.width, [&](std::size_t at, const auto& part) {
            body(static_cast<float>(row) == index, row * lookup.width + at,
                 item * lookup.width + at, part);
        });
    }
}

[[gnu::flatten]] inline void gather_rows(const Lookup& lookup, const float* table,
                                         float* out) noexcept {
    for_each_lookup(lookup, [&](bool found, std::size_t from, std::size_t to, const auto& part) {
        store(found ? load(table + from, part) : zero(), out + to, part);
    });
}

[[gnu::flatten]] inline void add_to_rows(const Lookup& lookup, const float* in,
                                         float* table) noexcept {
    for_each_lookup(lookup, [&](bool found, std::size_t to, std::size_t from, const auto& part) {
        if (found) store(load(table + to, part) + load(in + from, part), table + to, part);
    });
}

FEDLING_KERNELS_END
