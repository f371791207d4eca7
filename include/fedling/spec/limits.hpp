#pragma once

#include <cstdint>

/// Bounds on what a job, a file or a peer may ask for. They are checked before any allocation.
namespace fedling::limits {

inline constexpr std::uint32_t layers = 255;
inline constexpr std::uint32_t parameters = 1U << 27;
/// Values in one sample's input to, or output from, any layer.
inline constexpr std::uint32_t layer_values = 1U << 24;
/// Height or width of a convolution's or a pool's window, or of its stride.
inline constexpr std::uint32_t window = 255;
/// Rows of an embedding. Their numbers travel as floats, which count exactly this far.
inline constexpr std::uint32_t vocabulary = 1U << 24;
inline constexpr std::uint32_t batch_size = 1U << 20;
inline constexpr std::uint32_t rows = 1U << 30;
inline constexpr std::uint32_t classes = 65'535;
inline constexpr std::uint32_t workers = 100'000;
/// Bytes in the name of a worker.
inline constexpr std::uint32_t worker_name_bytes = 64;
/// Bytes in the name of a class or a column.
inline constexpr std::uint32_t label_bytes = 255;
/// Bytes in a data recipe, a worker's summary or a schema.
inline constexpr std::uint32_t document_bytes = 1U << 24;
/// The magnitude of a weight in an update.
inline constexpr float weight = 65'536;
/// Milliseconds in a timeout: about 30 years.
inline constexpr std::int64_t duration = 1'000'000'000'000;

}  // namespace fedling::limits
