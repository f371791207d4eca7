#pragma once

#include <cstddef>

#include <fedling/spec/architecture.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/training.hpp>

/// The binary forms of shapes, layers and settings. Each has a fixed size. Decoding checks only
/// the length: `measure` and `check` judge the values.
namespace fedling {

inline constexpr std::size_t shape_bytes = 13;
inline constexpr std::size_t layer_bytes = 31;
inline constexpr std::size_t training_settings_bytes = 35;

void encode(ByteWriter& writer, const Shape& shape) noexcept;
void encode(ByteWriter& writer, const Layer& layer) noexcept;
void encode(ByteWriter& writer, const TrainingSettings& settings) noexcept;

void decode(ByteReader& reader, Shape& shape) noexcept;
void decode(ByteReader& reader, Layer& layer) noexcept;
void decode(ByteReader& reader, TrainingSettings& settings) noexcept;

}  // namespace fedling
