#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "formats/tensor.hpp"

namespace fedling::exchange::onnx {

/// Writes an ONNX model with one input and one output, each of floats with any number of rows.
class GraphWriter {
public:
    using Attributes =
        std::vector<std::pair<const char*, std::variant<std::int64_t, float, Sizes>>>;

    static constexpr const char* input_name = "input";
    static constexpr const char* output_name = "output";

    /// Each returns the name of the value that it adds.
    std::string floats(const Tensor& tensor);
    std::string integers(const Sizes& values);
    /// Of the node's outputs, only the one at `output` is asked for.
    std::string node(const char* type, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {}, std::size_t output = 0);

    /// The sizes are those of one row.
    [[nodiscard]] std::string finish(
        const Sizes& input_sizes, const std::string& output, const Sizes& output_sizes,
        const std::vector<std::pair<std::string, std::string>>& metadata);

private:
    template <typename Element>
    std::string constant(const Sizes& sizes, std::int64_t type, const std::vector<Element>& values);
    void write_node(const char* type, const std::vector<std::string>& inputs,
                    const std::vector<std::string>& outputs, const Attributes& attributes);

    std::string graph_;
    std::size_t values_ = 0;
};

}  // namespace fedling::exchange::onnx
