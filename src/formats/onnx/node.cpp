#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "formats/model_builder.hpp"
#include "formats/onnx/graph.hpp"

namespace fedling::exchange::onnx {

const Node::Attribute* Node::find(const std::string& attribute) const {
    ignore(attribute);
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : &found->second;
}

Sizes Node::integers(const std::string& attribute, Sizes usual) const {
    const Attribute* const found = find(attribute);
    return found == nullptr ? std::move(usual) : found->numbers.integers();
}

std::int64_t Node::integer(const std::string& attribute, std::int64_t usual) const {
    const Sizes values = integers(attribute, {usual});
    check(values.size() <= 1);
    return values.empty() ? 0 : values[0];  // Some writers leave out a field that is 0.
}

double Node::number(const std::string& attribute, double usual) const {
    const Attribute* const found = find(attribute);
    if (found == nullptr) return usual;
    return found->numbers.values.empty() ? 0 : found->numbers.values[0];
}

std::string Node::text(const std::string& attribute, std::string usual) const {
    const Attribute* const found = find(attribute);
    if (found != nullptr) usual = found->text;
    return usual;
}

void Node::require(const std::string& attribute, double only) const {
    const Attribute* const found = find(attribute);
    if (found == nullptr) return;
    for (const double value : found->numbers.values) {
        if (value != only) unsupported(fmt::format("{} = {}", attribute, value));
    }
}

void Node::require(const std::string& attribute, const std::string& only) const {
    const std::string given = text(attribute, only);
    if (given != only) unsupported(fmt::format("{} = {}", attribute, in_quotes(given)));
}

void Node::refuse_unread_attributes() const {
    for (const auto& attribute : attributes) {
        if (read_.contains(attribute.first)) continue;
        unsupported("the attribute " + in_quotes(attribute.first));
    }
}

std::int64_t Node::place_of(std::int64_t axis, std::int64_t rank) const {
    check(axis >= -rank && axis < rank);
    return axis < 0 ? axis + rank : axis;
}

std::string Node::place() const {
    const std::string& label = name.empty() && !outputs.empty() ? outputs[0] : name;
    return fmt::format("{} node {}", type.substr(0, 60), in_quotes(label));
}

void Node::unsupported(const std::string& what) const {
    throw unsupported_error(file, place(), what);
}

void Node::check(bool is_valid) const {
    if (is_valid) return;
    throw InputError({file, place(), "its inputs and attributes do not fit together",
                      "check the file with onnx.checker, and export it again"});
}

}  // namespace fedling::exchange::onnx
