// Stands in for each format that the build is without.

#include <fmt/core.h>

#include "formats/model_builder.hpp"

namespace fedling {
namespace {

[[maybe_unused]] InputError absent(const char* format, const char* package, const char* option) {
    return InputError(
        {.cause = fmt::format("this build of Fedling has no {}", format),
         .fix = fmt::format("install {}, and build again with -DFEDLING_{}=ON", package, option)});
}

}  // namespace

#ifndef FEDLING_HAS_ONNX
void exchange::import_onnx(std::string_view, const std::filesystem::path&, ModelBuilder&) {
    throw absent("ONNX", "libprotozero-dev", "ONNX");
}

std::string encode_onnx(const ModelFile&) {
    throw absent("ONNX", "libprotozero-dev", "ONNX");
}
#endif

#ifndef FEDLING_HAS_KERAS
void exchange::import_keras(std::string_view, const std::string&, ModelBuilder&) {
    throw absent("reader of .keras files", "libhdf5-dev", "KERAS");
}
#endif

#ifndef FEDLING_HAS_TFLITE
std::string encode_tflite(const ModelFile&) {
    throw absent("TFLite", "libflatbuffers-dev", "TFLITE");
}
#endif

}  // namespace fedling
