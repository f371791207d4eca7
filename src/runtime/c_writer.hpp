#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/spec/bytes.hpp>

namespace fedling {

[[nodiscard]] std::string c_float(float value);
/// A literal that means the same to any compiler, whatever `text` holds.
[[nodiscard]] std::string c_string(std::string_view text);

/// Writes a header with one constant, and before it the arrays that it points to. Members are given
/// by position, since C99 and C++11 share no other way.
class CWriter {
public:
    /// Throws InputError unless `name` is an identifier.
    CWriter(std::string_view name, std::string_view remark);

    /// A header that is only an array of bytes, and needs nothing of Fedling's.
    [[nodiscard]] static std::string plain_array(std::string_view name, Bytes values);

    /// Defines a number that can size an array.
    void constant(std::string_view suffix, std::size_t value);

    /// Each defines an array, and returns what to point to it with: its name or, if empty, NULL.
    std::string array(std::string_view type, std::string_view suffix, std::size_t count,
                      const std::function<std::string(std::size_t)>& element);
    std::string bytes(std::string_view suffix, Bytes values);
    std::string strings(std::string_view suffix, const std::vector<std::string>& values);

    [[nodiscard]] std::string finish(std::string_view type,
                                     const std::vector<std::string>& members);

private:
    explicit CWriter(std::string_view name);
    void add_elements(std::size_t count, const std::function<std::string(std::size_t)>& element);

    std::string name_;
    std::string text_;
};

}  // namespace fedling
