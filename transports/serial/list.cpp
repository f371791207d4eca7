#include <algorithm>
#include <filesystem>
#include <fstream>

#include <fedling/transports/serial.hpp>

namespace fedling {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
    std::string line;
    std::ifstream stream(file);
    std::getline(stream, line);
    return line;
}

std::string describe(const fs::path& device) {
    // The USB device is a level or two above the port.
    for (fs::path folder = device; folder.has_relative_path(); folder = folder.parent_path()) {
        const std::string product = first_line(folder / "product");
        if (product.empty()) continue;
        const std::string maker = first_line(folder / "manufacturer");
        return maker.empty() ? product : (maker + ' ').append(product);
    }
    std::error_code ignored;
    return fs::read_symlink(device / "driver", ignored).filename().string();
}

fs::path lasting_path(const fs::path& port) {
    std::error_code ignored;
    for (const auto& link : fs::directory_iterator("/dev/serial/by-id", ignored)) {
        if (fs::canonical(link, ignored) == port) return link;
    }
    return port;
}

}  // namespace

std::vector<SerialPort> list_serial_ports() {
    std::vector<SerialPort> ports;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator("/sys/class/tty", ignored)) {
        const fs::path device = fs::canonical(entry.path() / "device", ignored);
        // Consoles have no device, and the kernel lists spare UARTs as being of type 0.
        if (device.empty() || first_line(entry.path() / "type") == "0") continue;
        ports.push_back({lasting_path("/dev" / entry.path().filename()), describe(device)});
    }
    std::sort(ports.begin(), ports.end(), [](const SerialPort& left, const SerialPort& right) {
        return left.path < right.path;
    });
    return ports;
}

}  // namespace fedling
