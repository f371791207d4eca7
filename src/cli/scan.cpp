#include <exception>
#include <vector>

#include <fmt/core.h>

#include <fedling/transports/ble.hpp>
#include <fedling/transports/serial.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {
namespace {

Record record_of(const BlePeer& peer) {
    Record record{
        {"url", "ble://" + peer.address}, {"name", peer.name}, {"connected", peer.connected}};
    if (peer.signal_dbm) record.add("signal_dbm", *peer.signal_dbm);
    return record;
}

Record record_of(const SerialPort& port) {
    return {{"url", "serial://" + port.path}, {"description", port.description}};
}

std::vector<Record> records_of(const auto& items) {
    std::vector<Record> records;
    records.reserve(items.size());
    for (const auto& item : items) records.push_back(record_of(item));
    return records;
}

void print(const BlePeer& peer) {
    const std::string signal =
        peer.connected ? "connected" : fmt::format("{} dBm", peer.signal_dbm.value_or(0));
    print_result(fmt::format("ble://{}  {:>9}  {}", peer.address, signal, peer.name));
}

}  // namespace

void run(const ScanCommand& command) {
    // The serial ports are worth listing even if Bluetooth fails.
    std::exception_ptr failure;
    std::vector<BlePeer> peers;
    try {
        peers = scan_ble({command.adapter, Milliseconds{command.seconds} * 1000});
    } catch (const RunError&) {
        failure = std::current_exception();
    }
    const std::vector<SerialPort> ports = list_serial_ports();
    if (command.json) {
        print_json({{"ble", records_of(peers)}, {"serial", records_of(ports)}});
    } else {
        for (const BlePeer& peer : peers) print(peer);
        for (const SerialPort& port : ports) {
            print_result(fmt::format("serial://{}  {}", port.path, port.description));
        }
        if (peers.empty() && !failure) {
            print_message("no workers are advertising; one that is connected elsewhere does not");
        }
        if (ports.empty()) print_message("no serial ports");
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace fedling::cli
