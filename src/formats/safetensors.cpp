#include "formats/safetensors.hpp"

#include <cstring>

#include <fmt/core.h>

#include <fedling/formats/model_file.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/support/model_fault.hpp>

#include "support/large_buffer.hpp"

namespace fedling {
namespace {

constexpr std::size_t length_bytes = sizeof(std::uint64_t);
/// The format's own bound.
constexpr std::uint64_t largest_header_bytes = 100'000'000;
constexpr const char* metadata_key = "__metadata__";
constexpr const char* copy_again = "the file is damaged: copy it again";

std::uint64_t header_length(std::string_view bytes) noexcept {
    return ByteReader(bytes_of(bytes)).read<std::uint64_t>();
}

/// Returns the header, and leaves the data in `bytes`.
std::string_view take_header(std::string_view& bytes, const std::string& file) {
    if (!looks_like_model_file(bytes)) {
        throw InputError({file, "", "is not a safetensors file",
                          "give the model.safetensors in a run's directory"});
    }
    const std::uint64_t length = header_length(bytes);
    bytes.remove_prefix(length_bytes);
    if (length > bytes.size()) throw InputError({file, "", "is cut short", copy_again});
    const std::string_view header = bytes.substr(0, length);
    bytes.remove_prefix(length);
    return header;
}

std::vector<std::uint32_t> whole_numbers(const JsonValue& list) {
    std::vector<std::uint32_t> numbers;
    for (const JsonValue& item : list.items()) {
        numbers.push_back(static_cast<std::uint32_t>(item.whole_number(UINT32_MAX)));
    }
    return numbers;
}

}  // namespace

bool looks_like_model_file(std::string_view bytes) noexcept {
    return bytes.size() > length_bytes && bytes[length_bytes] == '{' &&
           header_length(bytes) <= largest_header_bytes;
}

std::string encode_safetensors(const Record& metadata, std::span<const TensorInfo> tensors,
                               std::span<const float> values) {
    Record record{{metadata_key, metadata}};
    std::size_t offset = 0;
    for (const TensorInfo& tensor : tensors) {
        const std::size_t end = offset + tensor.size * sizeof(float);
        record.add(tensor.name, Record{{"dtype", "F32"},
                                       {"shape", tensor.shape},
                                       {"data_offsets", std::vector{offset, end}}});
        offset = end;
    }
    std::string header = record.json();
    header.append((8 - header.size() % 8) % 8, ' ');  // Readers that map the file want alignment.

    const std::uint64_t length = header.size();
    std::string bytes(text_of(std::as_bytes(std::span(&length, 1))));
    reserve_large(bytes, length_bytes + header.size() + values.size_bytes());
    bytes += header;
    bytes += text_of(std::as_bytes(values));
    return bytes;
}

SafetensorsReader::SafetensorsReader(std::string_view bytes, const std::string& file)
    : data_(bytes), header_(JsonValue::parse(take_header(data_, file), file)) {}

std::optional<JsonValue> SafetensorsReader::metadata() const {
    return header_.find(metadata_key);
}

std::vector<float> SafetensorsReader::read(std::span<const TensorInfo> tensors) const {
    std::vector<std::string> names{metadata_key};
    std::size_t total = 0;
    for (const TensorInfo& tensor : tensors) {
        names.push_back(tensor.name);
        total += tensor.size;
    }
    header_.allow_only(names);
    if (data_.size() != total * sizeof(float)) {
        header_.fail(fmt::format("has {} bytes of weights, but its model needs {}", data_.size(),
                                 total * sizeof(float)),
                     "the file is cut short or damaged: copy it again");
    }

    auto values = large_buffer<std::vector<float>>(total);
    float* next = values.data();
    for (const TensorInfo& tensor : tensors) {
        const JsonValue entry = header_.at(tensor.name);
        if (entry.at("dtype").text() != "F32" || whole_numbers(entry.at("shape")) != tensor.shape) {
            entry.fail(fmt::format("must be {} values of F32", describe(tensor.shape)), copy_again);
        }
        const auto range = whole_numbers(entry.at("data_offsets"));
        const std::size_t size_bytes = tensor.size * sizeof(float);
        if (range.size() != 2 || range[1] > data_.size() || range[0] > range[1] ||
            range[1] - range[0] != size_bytes) {
            entry.fail("has offsets that do not match its shape", copy_again);
        }
        std::memcpy(next, data_.data() + range[0], size_bytes);
        next += tensor.size;
    }
    return values;
}

}  // namespace fedling
