#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

/// A TFLite model with one subgraph, as plain data. The numbers are those of its schema.fbs.
namespace fedling::exchange::tflite {

using Integers = std::vector<std::int32_t>;

enum class Element : std::uint8_t { float32 = 0, int32 = 2, boolean = 6 };

/// An operator's code, and the type of its table of options, or 0 if it needs none.
struct Builtin {
    std::uint8_t code;
    std::uint8_t options = 0;
};

namespace builtin {
inline constexpr Builtin add{0, 11};
inline constexpr Builtin average_pool{1, 5};
inline constexpr Builtin concatenation{2, 10};
inline constexpr Builtin conv{3, 1};
inline constexpr Builtin fully_connected{9, 8};
inline constexpr Builtin logistic{14};
inline constexpr Builtin max_pool{17, 5};
inline constexpr Builtin mul{18, 21};
inline constexpr Builtin relu{19};
inline constexpr Builtin reshape{22};
inline constexpr Builtin softmax{25, 9};
inline constexpr Builtin tanh{28};
inline constexpr Builtin gather{36, 23};
inline constexpr Builtin mean{40, 27};
inline constexpr Builtin sub{41, 28};
inline constexpr Builtin split{49, 35};
inline constexpr Builtin cast{53};
inline constexpr Builtin equal{71};
inline constexpr Builtin select{123};
}  // namespace builtin

/// One field of a table of options. Enums are bytes.
using Option = std::variant<std::int8_t, std::int32_t, float>;

struct Operator {
    Builtin builtin;
    Integers inputs;
    Integers outputs;
    std::vector<Option> options;  ///< The table's first fields, in order.
};

struct TensorEntry {
    Integers shape;
    Element element = Element::float32;
    std::string bytes;  ///< Only a constant has any.
    std::string name;
};

struct Graph {
    std::vector<TensorEntry> tensors;
    std::vector<Operator> operators;
    std::int32_t input = 0;
    std::int32_t output = 0;
    std::vector<std::pair<std::string, std::string>> metadata;
};

[[nodiscard]] std::string encode(const Graph& graph);

}  // namespace fedling::exchange::tflite
