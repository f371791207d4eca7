#pragma once

#include "c_api/data_source.hpp"

namespace fedling::c_api {

/// Writes names in the form of a `LabelList`.
void write_names(ByteWriter& writer, Names names) noexcept;

/// Encodes the `SummaryView` of sound data. It is of no use unless `memory` still fits.
[[nodiscard]] Bytes summarize(const fedling_data& data, bool with_moments, Memory& memory) noexcept;

}  // namespace fedling::c_api
