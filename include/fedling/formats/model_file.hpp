#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fedling/data/read.hpp>
#include <fedling/data/schema.hpp>
#include <fedling/job/job.hpp>

namespace fedling {

/// What model.safetensors holds (see docs/formats.md).
struct ModelFile {
    JobModel model;
    Loss loss = Loss::cross_entropy;
    Schema schema;
    ReadRules reading;
    std::vector<float> parameters;

    bool operator==(const ModelFile&) const = default;
};

/// Throws InputError, which names `file`, unless the parts fit together and are all finite.
ModelSizes validate(const ModelFile& contents, const std::string& file = {});

/// Both validate the model.
[[nodiscard]] std::string encode_model_file(const ModelFile& contents);
[[nodiscard]] ModelFile decode_model_file(std::string_view bytes, const std::string& file);

/// Whether `bytes` start as a safetensors file does.
[[nodiscard]] bool looks_like_model_file(std::string_view bytes) noexcept;

}  // namespace fedling
