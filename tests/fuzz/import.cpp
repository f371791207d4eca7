// Imports the input as a model or, if it is JSON, as the config of a Keras model: a zip's checksums
// would stop any change from reaching that. Whatever is accepted must be valid, and must export.

#include <cstddef>
#include <cstdint>

#include "formats/keras/import.hpp"

namespace {

using namespace fedling;

std::vector<float> ones(const std::string& /*path*/, const exchange::Sizes& sizes) {
    if (exchange::count_of(sizes) > 10'000) throw InputError({.cause = "is missing"});
    std::vector<float> values(exchange::count_of(sizes), 1);
    return values;
}

ImportedModel imported(std::string_view bytes) {
    if (!bytes.starts_with('{')) return import_model(bytes, "no such folder/fuzz", {});
    exchange::ModelBuilder builder("fuzz");
    exchange::keras::read_model(JsonValue::parse(bytes, "fuzz"), ones, builder);
    return builder.finish({});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    ModelFile contents;
    try {
        contents = imported({reinterpret_cast<const char*>(data), size}).contents;
    } catch (const InputError&) {
        return 0;
    }
    FEDLING_ASSERT(!encode_onnx(contents).empty());
    return 0;
}
