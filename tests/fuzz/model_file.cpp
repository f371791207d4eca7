// Reads the input as a model file. Whatever is accepted must survive being saved.

#include <cstddef>
#include <cstdint>

#include <fedling/formats/model_file.hpp>
#include <fedling/spec/assert.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace fedling;
    ModelFile contents;
    try {
        contents = decode_model_file({reinterpret_cast<const char*>(data), size}, "fuzz");
    } catch (const InputError&) {
        return 0;
    }
    FEDLING_ASSERT(decode_model_file(encode_model_file(contents), "fuzz") == contents);
    return 0;
}
