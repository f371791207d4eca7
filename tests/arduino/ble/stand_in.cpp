// As in the real library on an mbed board:
// - what arrives between two polls goes through a ring of 256 bytes, or is dropped;
// - a write is cut to the MTU less 3, and waits while the controller is full;
// - the packets that a disconnection discards are never reported as sent;
// - a characteristic keeps only its last value.
// A cut packet or a wait is a failure here. The environment gives BLE_MTU, and BLE_BREAK_AT: the
// write at which the link breaks, with the controller full.

#include <ArduinoBLE.h>

#include <cstdio>
#include <cstdlib>

BLELocalDevice BLE;
ATTClass ATT;
HCIClass HCI;

namespace {

/// On the line, a frame is its kind, its length and its bytes.
enum Kind : char { advertisement, connected, subscription, packet, completion, disconnected };

constexpr size_t ring_bytes = 256;
constexpr size_t packet_header_bytes = 12;
constexpr size_t event_bytes = 8;
constexpr uint16_t peer_handle = 0x40;

struct Radio {
    bool is_advertising = false;
    bool is_scanning = false;
    bool has_heard = false;
    bool is_connected = false;
    bool is_subscribed = false;
    bool is_breaking = false;
    unsigned long advertised_at = 0;
    unsigned long writes = 0;
    std::string name;
    std::string peer_name;
    std::string input;
    std::string value;
    BLEDeviceEventHandler on_disconnected = nullptr;
    BLECharacteristicEventHandler on_packet = nullptr;
} radio;

unsigned long setting(const char* name) {
    const char* const text = std::getenv(name);
    return text == nullptr ? 0 : std::strtoul(text, nullptr, 10);
}

void require(bool condition, const char* complaint) {
    if (condition) return;
    std::fprintf(stderr, "ArduinoBLE: %s\n", complaint);
    std::abort();
}

void transmit(Kind kind, const std::string& bytes = "") {
    const std::string frame = std::string{kind, static_cast<char>(bytes.size())} + bytes;
    Serial.write(reinterpret_cast<const uint8_t*>(frame.data()), frame.size());
}

void lose_link() {
    if (!radio.is_connected) return;
    radio.is_connected = radio.is_subscribed = radio.is_breaking = false;
    std::fputs("ArduinoBLE: disconnected\n", stderr);
    if (radio.on_disconnected != nullptr) radio.on_disconnected(BLEDevice(true));
}

}  // namespace

void BLELocalDevice::poll() {
    if (radio.is_advertising && !radio.is_connected && millis() - radio.advertised_at > 20) {
        radio.advertised_at = millis();
        transmit(advertisement, radio.name);
    }
    if (radio.is_breaking && HCI._pendingPkt == HCI._maxPkt) BLEDevice(true).disconnect();

    std::string& input = radio.input;
    while (Serial.available() > 0) input += static_cast<char>(Serial.read());
    size_t room = ring_bytes;
    while (input.size() >= 2 && input.size() >= 2U + static_cast<uint8_t>(input[1])) {
        const char kind = input[0];
        const std::string bytes = input.substr(2, static_cast<uint8_t>(input[1]));
        input.erase(0, 2 + bytes.size());
        if (kind == advertisement) {
            radio.has_heard = radio.is_scanning;
            radio.peer_name = bytes;
        } else if (kind == connected) {
            radio.is_connected = true;
        } else if (kind == subscription) {
            radio.is_subscribed = true;
        } else if (kind == disconnected) {
            lose_link();
        } else if (kind == completion && radio.is_connected) {
            if (HCI._pendingPkt > 0) --HCI._pendingPkt;
            room -= room < event_bytes ? room : event_bytes;
        } else if (kind == packet && radio.is_connected) {
            transmit(completion);
            if (bytes.size() + packet_header_bytes > room) continue;
            room -= bytes.size() + packet_header_bytes;
            radio.value = bytes;
            radio.on_packet(BLEDevice(true), BLECharacteristic());
        }
    }
}

int BLECharacteristic::writeValue(const uint8_t* bytes, int size, bool /*with_response*/) {
    if (!radio.is_connected) return 0;
    require(size <= ATT.mtu(peer_handle) - 3, "a packet would be cut");
    require(HCI._pendingPkt < HCI._maxPkt, "a write would block");
    ++HCI._pendingPkt;
    if (++radio.writes == setting("BLE_BREAK_AT")) radio.is_breaking = true;
    if (!radio.is_breaking) transmit(packet, {bytes, bytes + size});
    return size;
}

const uint8_t* BLECharacteristic::value() const {
    return reinterpret_cast<const uint8_t*>(radio.value.data());
}

int BLECharacteristic::valueLength() const {
    return static_cast<int>(radio.value.size());
}

void BLECharacteristic::setEventHandler(int /*event*/, BLECharacteristicEventHandler handler) {
    radio.on_packet = handler;
}

bool BLECharacteristic::subscribe() {
    transmit(subscription);
    return true;
}

bool BLECharacteristic::subscribed() {
    return radio.is_subscribed;
}

std::string BLEDevice::localName() const {
    return radio.peer_name;
}

bool BLEDevice::connect() {
    require(!radio.is_scanning, "a connection was made during a scan");
    transmit(connected);
    return radio.is_connected = true;
}

bool BLEDevice::disconnect() {
    transmit(disconnected);
    lose_link();
    return true;
}

void BLELocalDevice::setEventHandler(int /*event*/, BLEDeviceEventHandler handler) {
    radio.on_disconnected = handler;
}

void BLELocalDevice::setLocalName(const char* name) {
    radio.name = name;
}

int BLELocalDevice::advertise() {
    radio.is_advertising = true;
    return 1;
}

void BLELocalDevice::stopAdvertise() {
    radio.is_advertising = false;
}

BLEDevice BLELocalDevice::central() {
    poll();
    return BLEDevice(radio.is_connected);
}

int BLELocalDevice::scanForUuid(const char* /*uuid*/) {
    radio.is_scanning = true;
    return 1;
}

void BLELocalDevice::stopScan() {
    radio.is_scanning = radio.has_heard = false;
}

BLEDevice BLELocalDevice::available() {
    poll();
    return BLEDevice(radio.has_heard);
}

uint16_t ATTClass::connectionHandle(uint8_t address_type, const uint8_t* address) const {
    const bool is_peer = address_type == 1 && memcmp(address, "\x9e\x3b\x0a\x51\x7f\xc4", 6) == 0;
    return is_peer ? peer_handle : 0xffff;
}

uint16_t ATTClass::mtu(uint16_t handle) const {
    require(handle == peer_handle, "the MTU of no connection was asked for");
    return static_cast<uint16_t>(setting("BLE_MTU"));
}
