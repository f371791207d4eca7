#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/support/error.hpp>

#include "formats/tensor.hpp"

namespace fedling::exchange::onnx {

/// One operator of a graph. It remembers which attributes were read, so that no other is ignored.
class Node {
public:
    /// Numbers of every kind are a tensor here.
    struct Attribute {
        Tensor numbers;
        std::string text;  ///< A list of texts is joined by commas.
    };

    std::string file;
    std::string name;
    std::string type;
    std::vector<std::string> inputs;  ///< An optional one that is left out has no name.
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;

    /// Null if the node has no such attribute.
    [[nodiscard]] const Attribute* find(const std::string& attribute) const;
    [[nodiscard]] Sizes integers(const std::string& attribute, Sizes usual = {}) const;
    [[nodiscard]] std::int64_t integer(const std::string& attribute, std::int64_t usual) const;
    [[nodiscard]] double number(const std::string& attribute, double usual) const;
    [[nodiscard]] std::string text(const std::string& attribute, std::string usual) const;
    /// Refuses an attribute that has a number other than `only`.
    void require(const std::string& attribute, double only) const;
    void require(const std::string& attribute, const std::string& only) const;
    /// For an attribute that cannot change what the node computes.
    void ignore(const std::string& attribute) const { read_.insert(attribute); }
    void refuse_unread_attributes() const;

    /// `axis`, which counts from the end if it is negative, as a place below `rank`.
    [[nodiscard]] std::int64_t place_of(std::int64_t axis, std::int64_t rank) const;

    [[nodiscard]] std::string place() const;
    [[noreturn]] void unsupported(const std::string& what) const;
    /// Refuses a node that breaks ONNX's own rules.
    void check(bool is_valid) const;

private:
    mutable std::set<std::string> read_;
};

struct Port {
    std::string name;
    std::int64_t element_type = 0;
    Sizes sizes;  ///< 0 for an axis whose size is left open.
};

struct Graph {
    std::string producer;
    std::int64_t opset = 0;
    std::vector<Node> nodes;
    std::map<std::string, Tensor> initializers;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::map<std::string, std::string> metadata;
};

/// Reads an ONNX file that is in memory. External weights come only from the folder of `path`, or
/// from below it. Throws InputError.
[[nodiscard]] Graph parse_graph(std::string_view bytes, const std::filesystem::path& path);

}  // namespace fedling::exchange::onnx
