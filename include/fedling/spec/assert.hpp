#pragma once

/// Stops the program when an invariant is broken, in release builds too. Nothing that a peer or a
/// file supplies may reach one: bad input is an error, not an assertion.
#define FEDLING_ASSERT(condition) ((condition) ? static_cast<void>(0) : __builtin_trap())
