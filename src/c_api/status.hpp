#pragma once

#include <fedling/c_api/common.h>
#include <fedling/federation/messages.hpp>
#include <fedling/link/handler.hpp>

namespace fedling::c_api {

[[nodiscard]] fedling_status status_of(Parting reason) noexcept;
[[nodiscard]] fedling_status status_of(LinkEnd end) noexcept;
[[nodiscard]] fedling_status status_of(Rejection reason) noexcept;

}  // namespace fedling::c_api
