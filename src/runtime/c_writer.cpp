#include "runtime/c_writer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <fedling/c_api/common.h>
#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

constexpr std::size_t line_width = 100;

bool is_identifier(std::string_view name) {
    constexpr std::string_view letters =
        "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return !name.empty() && name.find_first_not_of(letters) == std::string_view::npos &&
           name[0] > '9';
}

}  // namespace

std::string c_float(float value) {
    if (std::isnan(value)) return "NAN";
    if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
    const std::string shortest = fmt::format("{}", value);
    return shortest + (shortest.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        // A question mark could begin a trigraph.
        const bool is_plain =
            letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
        literal += is_plain ? std::string(1, static_cast<char>(letter))
                            : fmt::format("\\{:03o}", static_cast<unsigned>(letter));
    }
    return literal + '"';
}

CWriter::CWriter(std::string_view name) : name_(name) {
    if (!is_identifier(name)) {
        throw InputError(
            {.cause = in_quotes(name) + " cannot be the name of a constant in C",
             .fix = "give --name letters, digits and underscores, and no digit first"});
    }
}

CWriter::CWriter(std::string_view name, std::string_view remark) : CWriter(name) {
    text_ = fmt::format(R"(/* {} Written by Fedling; do not edit. */
#pragma once

#include <math.h>

#include <fedling/fedling.h>

#if FEDLING_EXPORT_VERSION < {}
#error "This header is from a newer release of Fedling. Update the library."
#endif
)",
                        remark, FEDLING_EXPORT_VERSION);
}

std::string CWriter::plain_array(std::string_view name, Bytes values) {
    CWriter writer(name);
    writer.text_ = fmt::format(R"(/* Written by Fedling; do not edit. */
#pragma once

static const unsigned int {0}_len = {1};

#ifdef __cplusplus
alignas(16)
#else
__attribute__((aligned(16)))
#endif
static const unsigned char {0}[{1}] = {{)",
                               name, values.size());
    writer.add_elements(values.size(), [&](std::size_t index) {
        return std::to_string(static_cast<int>(values[index]));
    });
    return std::move(writer.text_);
}

void CWriter::constant(std::string_view suffix, std::size_t value) {
    text_ += fmt::format("\nenum {{ {}_{} = {} }};\n", name_, suffix, value);
}

std::string CWriter::array(std::string_view type, std::string_view suffix, std::size_t count,
                           const std::function<std::string(std::size_t)>& element) {
    if (count == 0) return "NULL";
    std::string name = fmt::format("{}_{}", name_, suffix);
    text_ += fmt::format("\nstatic const {} {}[{}] = {{", type, name, count);
    add_elements(count, element);
    return name;
}

void CWriter::add_elements(std::size_t count,
                           const std::function<std::string(std::size_t)>& element) {
    std::size_t column = line_width;
    for (std::size_t index = 0; index < count; ++index) {
        const std::string item = ' ' + element(index) + ',';
        if (column + item.size() > line_width) {
            text_ += "\n   ";
            column = 3;
        }
        text_ += item;
        column += item.size();
    }
    text_ += "\n};\n";
}

std::string CWriter::bytes(std::string_view suffix, Bytes values) {
    return array("uint8_t", suffix, values.size(), [&](std::size_t index) {
        return std::to_string(static_cast<int>(values[index]));
    });
}

std::string CWriter::strings(std::string_view suffix, const std::vector<std::string>& values) {
    return array("char* const", suffix, values.size(),
                 [&](std::size_t index) { return c_string(values[index]); });
}

std::string CWriter::finish(std::string_view type, const std::vector<std::string>& members) {
    text_ += fmt::format("\nstatic const {} {} = {{\n", type, name_);
    for (const std::string& member : members) text_ += fmt::format("    {},\n", member);
    text_ += "};\n";
    return std::move(text_);
}

}  // namespace fedling
