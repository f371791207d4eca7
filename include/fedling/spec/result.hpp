#pragma once

#include <fedling/spec/assert.hpp>

namespace fedling {

/// A value, or the fault that prevented it. The core's stand-in for an exception.
template <typename Value, typename Fault>
class [[nodiscard]] Result {
public:
    constexpr Result(const Value& value) noexcept : value_(value), has_value_(true) {}
    constexpr Result(const Fault& fault) noexcept : fault_(fault), has_value_(false) {}

    constexpr explicit operator bool() const noexcept { return has_value_; }

    constexpr const Value& operator*() const noexcept {
        FEDLING_ASSERT(has_value_);
        return value_;
    }
    constexpr const Value* operator->() const noexcept { return &**this; }

    [[nodiscard]] constexpr const Fault& fault() const noexcept {
        FEDLING_ASSERT(!has_value_);
        return fault_;
    }

private:
    union {
        Value value_;
        Fault fault_;
    };
    bool has_value_;
};

}  // namespace fedling
