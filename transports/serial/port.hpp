#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include <fedling/support/error.hpp>

/// The part of the serial transport that depends on the operating system.
namespace fedling::serial {

struct PortFault {
    enum class Kind : std::uint8_t {
        absent,       ///< It may yet be plugged in.
        unavailable,  ///< Busy or forbidden, as a port is for a moment after it is plugged in.
        unfit,        ///< It will never do what is asked.
    };

    Kind kind;
    Diagnosis diagnosis;
};

/// Takes the port for this process alone, and sets it to raw 8N1 with DTR and RTS on. Returns its
/// file descriptor.
[[nodiscard]] std::variant<int, PortFault> open_port(const std::string& path, std::uint32_t baud);

/// Lets other programs open the port again. Call it before closing the descriptor.
void release_port(int descriptor) noexcept;

}  // namespace fedling::serial
