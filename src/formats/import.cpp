#include <fedling/formats/exchange.hpp>
#include <fedling/support/files.hpp>

#include "formats/model_builder.hpp"
#include "support/zip.hpp"

namespace fedling {

ImportedModel import_model(const std::filesystem::path& path, const ImportOptions& options) {
    return import_model(read_file(path, exchange::largest_import_bytes), path, options);
}

ImportedModel import_model(std::string_view bytes, const std::filesystem::path& path,
                           const ImportOptions& options) {
    const std::string file = path.string();
    if (bytes.starts_with("\x89HDF")) {
        throw InputError({file, "", "is in Keras's older .h5 format, or has only weights",
                          R"(load it in Keras 3, and call model.save("model.keras"))"});
    }
    if (bytes.size() > 8 && bytes.substr(4).starts_with("TFL3")) {
        throw InputError({file, "", "is a TFLite model, which cannot be imported",
                          "give the .keras file that it was converted from"});
    }
    exchange::ModelBuilder builder(file);
    if (is_zip(bytes)) {
        exchange::import_keras(bytes, file, builder);
    } else {
        exchange::import_onnx(bytes, path, builder);
    }
    return builder.finish(options);
}

}  // namespace fedling
