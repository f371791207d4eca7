#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/formats/model_file.hpp>

/// Models from Keras and PyTorch, and for other runtimes (see docs/exchange.md). Everything here
/// throws InputError for what it cannot carry over exactly, or for a format that the build lacks.
namespace fedling {

/// What a framework's file does not say about its model.
struct ImportOptions {
    /// In the order of the outputs. By default "0", "1" and so on, if the model ends in a softmax
    /// or in one sigmoid.
    std::vector<std::string> classes;
    bool add_softmax = false;  ///< For a model that ends in logits, as most of PyTorch's do.
    float divide_by = 1;       ///< What raw values were divided by before the model saw them.
};

struct ImportedModel {
    ModelFile contents;
    std::vector<std::string> notes;  ///< How it differs in use from the original.
};

/// Reads a Keras 3 or an ONNX file, whatever it is called.
[[nodiscard]] ImportedModel import_model(const std::filesystem::path& path,
                                         const ImportOptions& options = {});
/// The same for a file that is in memory. `path` is where it would be.
[[nodiscard]] ImportedModel import_model(std::string_view bytes, const std::filesystem::path& path,
                                         const ImportOptions& options);

/// Each gives a file that takes raw rows, channels last, and returns what `Model::predict` does.
[[nodiscard]] std::string encode_onnx(const ModelFile& model);
[[nodiscard]] std::string encode_tflite(const ModelFile& model);

}  // namespace fedling
