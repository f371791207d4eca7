#include "c_api/summary.hpp"

#include <cmath>
#include <memory>

namespace fedling::c_api {
namespace {

/// In one pass, since a sensor gives each reading once.
std::span<const Moments> moments_of(const fedling_data& data, Memory& memory) noexcept {
    const std::size_t width = data.features + data.targets;
    const auto moments = memory.take<Moments>(width);
    const auto values = memory.take<float>(width);
    if (!memory.fits()) return {};
    std::uninitialized_fill(moments.begin(), moments.end(), Moments{});
    for (std::uint32_t row = 0; row < data.rows; ++row) {
        read_raw(data, row, values.data());
        for (std::size_t column = 0; column < width; ++column) {
            if (std::isfinite(values[column])) moments[column].add(values[column]);
        }
    }
    return moments;
}

}  // namespace

void write_names(ByteWriter& writer, Names names) noexcept {
    writer.write(static_cast<std::uint32_t>(names.size()));
    for (const char* const name : names) write_label(writer, name);
}

Bytes summarize(const fedling_data& data, bool with_moments, Memory& memory) noexcept {
    const PackedArray<Moments> moments(with_moments ? moments_of(data, memory)
                                                    : std::span<const Moments>());
    // Field by field, because a `SummaryView` would need a second copy of the names.
    return write_into(memory, [&](ByteWriter& writer) {
        writer.write(data.rows);
        writer.write(data.features);
        writer.write(data.targets);
        write_names(writer, names_of(data.columns, data.features));
        write_names(writer,
                    names_of(data.target_columns, std::max<std::uint32_t>(data.targets, 1)));
        write_names(writer, names_of(data.classes, data.class_count));
        encode(writer, moments);
    });
}

}  // namespace fedling::c_api
