// Stands in for libFuzzer in an ordinary build: runs a fuzzer once on a file, or on each in a
// folder.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace {

std::vector<std::filesystem::path> inputs_at(const std::filesystem::path& path) {
    if (std::filesystem::is_regular_file(path)) return {path};
    return {std::filesystem::directory_iterator(path), {}};
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) {
        std::cerr << "usage: " << argv[0] << " FILE|FOLDER\n";
        return 2;
    }
    const auto inputs = inputs_at(argv[1]);
    for (const auto& input : inputs) {
        std::cerr << input.string() << '\n';
        std::ifstream file(input, std::ios::binary);
        const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
    return inputs.empty() ? 1 : 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
