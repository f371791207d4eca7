#pragma once

#include <cstdint>

/// The numbers that onnx.proto gives to the fields and types that Fedling reads and writes.
namespace fedling::exchange::onnx {

// NOLINTBEGIN(performance-enum-size): protozero takes a field's number as 32 bits.
enum class ModelField : std::uint32_t {
    ir_version = 1,
    producer_name = 2,
    graph = 7,
    opset_import = 8,
    metadata = 14
};
enum class OpsetField : std::uint32_t { domain = 1, version = 2 };
enum class EntryField : std::uint32_t { key = 1, value = 2 };
enum class GraphField : std::uint32_t { node = 1, name = 2, initializer = 5, input = 11, output };
enum class NodeField : std::uint32_t { input = 1, output, name, op_type, attribute, domain = 7 };
enum class AttributeField : std::uint32_t {
    name = 1,
    real,
    integer,
    text,
    tensor,
    reals = 7,
    integers,
    texts,
    type = 20
};
enum class TensorField : std::uint32_t {
    dims = 1,
    data_type = 2,
    float_data = 4,
    int32_data = 5,
    int64_data = 7,
    name = 8,
    raw_data = 9,
    external_data = 13,
    data_location = 14
};
enum class ValueField : std::uint32_t { name = 1, type = 2 };
enum class TypeField : std::uint32_t { tensor_type = 1 };
enum class TensorTypeField : std::uint32_t { element_type = 1, shape = 2 };
enum class ShapeField : std::uint32_t { dimension = 1 };
enum class DimensionField : std::uint32_t { value = 1, name = 2 };
// NOLINTEND(performance-enum-size)

namespace element {
inline constexpr std::int64_t float32 = 1;
inline constexpr std::int64_t int32 = 6;
inline constexpr std::int64_t int64 = 7;
}  // namespace element

namespace attribute_type {
inline constexpr std::int64_t real = 1;
inline constexpr std::int64_t integer = 2;
inline constexpr std::int64_t integers = 7;
}  // namespace attribute_type

/// The producer's name in an exported file.
inline constexpr const char* producer = "fedling";

}  // namespace fedling::exchange::onnx
