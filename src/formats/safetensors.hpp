#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/support/record.hpp>

#include "support/json.hpp"

/// The safetensors container, for float32 tensors: a header's length in 8 bytes, the header in
/// JSON, and the data.
namespace fedling {

struct TensorInfo {
    std::string name;
    std::vector<std::uint32_t> shape;
    std::size_t size = 0;  ///< The product of the shape.
};

/// `values` holds the tensors one after another. Every value in `metadata` is a text.
[[nodiscard]] std::string encode_safetensors(const Record& metadata,
                                             std::span<const TensorInfo> tensors,
                                             std::span<const float> values);

/// Borrows an untrusted file. Throws InputError.
class SafetensorsReader {
public:
    SafetensorsReader(std::string_view bytes, const std::string& file);

    [[nodiscard]] std::optional<JsonValue> metadata() const;

    /// The values of `tensors`, one after another. The file must have these and no others.
    [[nodiscard]] std::vector<float> read(std::span<const TensorInfo> tensors) const;

private:
    std::string_view data_;
    JsonValue header_;
};

}  // namespace fedling
