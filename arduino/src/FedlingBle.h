// Links over Bluetooth Low Energy, with ArduinoBLE. It is all in this header, so that sketches
// which do not include it need not have that library. It takes over the BLEDisconnected handler.
#pragma once

#include <ArduinoBLE.h>
#include <stdlib.h>
#include <utility/ATT.h>
#include <utility/HCI.h>

#include <new>

#include <fedling/c_api/gatt.h>

#include "Fedling.h"

namespace fedling_ble {

// ArduinoBLE counts the packets that the controller holds, and spins in a write while there are too
// many. It does not take off those that a disconnection discards, so a link that breaks during a
// transfer can hang the board for good. The counts are private, but C++ lets an explicit
// instantiation name them.
using Count = uint8_t HCIClass::*;
inline Count packets_held();
inline Count most_packets();

template <Count Held, Count Most>
struct Counts {
    friend Count packets_held() { return Held; }
    friend Count most_packets() { return Most; }
};
template struct Counts<&HCIClass::_pendingPkt, &HCIClass::_maxPkt>;

}  // namespace fedling_ble

/// What both GATT roles share. Make each link a global.
class FedlingBleLink : public FedlingLink {
public:
    /// Disconnects, and leaves the radio quiet until the next poll. Call it before any long pause:
    /// ArduinoBLE loses events that it is not polled for.
    void hang_up() {
        stop_searching();
        is_searching_ = false;
        if (peer_) peer_.disconnect();
        peer_ = BLEDevice();
    }

    size_t connection() final {
        BLE.poll();
        if (peer_ && millis() - heard_at_ > silence_limit_ms) hang_up();
        if (peer_) return is_ready() ? ATT.mtu(handle_) - FEDLING_GATT_HEADER_BYTES : 0;
        // Even if a peer is found now, the 0 tells that the last one has gone.
        search();
        return 0;
    }

    size_t send(const uint8_t* bytes, size_t size) final {
        BLE.poll();
        if (!peer_ || HCI.*fedling_ble::packets_held() >= HCI.*fedling_ble::most_packets())
            return 0;
        outgoing().writeValue(bytes, static_cast<int>(size), false);
        return size;
    }

    size_t receive(uint8_t* buffer, size_t capacity) final {
        BLE.poll();
        if (inbox_bytes_ == 0) return 0;
        const size_t size = inbox_[0] < capacity ? inbox_[0] : capacity;
        const size_t taken = 1U + inbox_[0];
        memcpy(buffer, inbox_ + 1, size);
        inbox_bytes_ -= taken;
        memmove(inbox_, inbox_ + taken, inbox_bytes_);
        return size;
    }

protected:
    // On mbed boards, what arrives between two polls must fit a ring of 256 bytes. That holds two
    // packets of this size, two acknowledgements, 12 bytes of headers on each, and two events.
    FedlingBleLink() : FedlingLink(84, 180), next_(first()) { first() = this; }
    ~FedlingBleLink() = default;

    static bool start_radio() {
        static bool is_started = false;
        is_started = is_started || BLE.begin() != 0;
        BLE.setEventHandler(BLEDisconnected, on_disconnected);
        return is_started;
    }

    void adopt(const BLEDevice& peer) {
        peer_ = peer;
        handle_ = handle_of(peer);
        heard_at_ = millis();
        inbox_bytes_ = 0;
    }

    // NOLINTBEGIN(performance-unnecessary-value-param): ArduinoBLE fixes these signatures.
    /// A characteristic keeps only its last value, so each is copied as it comes.
    static void on_packet(BLEDevice sender, BLECharacteristic characteristic) {
        const auto size = static_cast<size_t>(characteristic.valueLength());
        for (FedlingBleLink* link = first(); link != nullptr; link = link->next_) {
            if (link->peer_ != sender || size == 0 || size > FEDLING_GATT_PACKET_BYTES ||
                link->inbox_bytes_ + 1 + size > sizeof link->inbox_) {
                continue;
            }
            link->inbox_[link->inbox_bytes_] = static_cast<uint8_t>(size);
            memcpy(link->inbox_ + link->inbox_bytes_ + 1, characteristic.value(), size);
            link->inbox_bytes_ += 1 + size;
            link->heard_at_ = millis();
        }
    }

    static void on_disconnected(BLEDevice device) {
        HCI.*fedling_ble::packets_held() = 0;
        for (FedlingBleLink* link = first(); link != nullptr; link = link->next_) {
            if (link->peer_ == device) link->peer_ = BLEDevice();
        }
    }
    // NOLINTEND(performance-unnecessary-value-param)

    static FedlingBleLink*& first() {
        static FedlingBleLink* link = nullptr;
        return link;
    }

    /// Called in each poll while there is no peer.
    virtual void search() = 0;
    virtual void stop_searching() = 0;
    virtual bool is_ready() = 0;
    virtual BLECharacteristic& outgoing() = 0;

    bool is_searching_ = false;

private:
    /// A peer that says nothing, such as a phone or a killed leader's adapter, keeps others out.
    static constexpr unsigned long silence_limit_ms = 60000;

    /// ArduinoBLE cuts packets to the MTU without a word, and tells the MTU only by handle.
    static uint16_t handle_of(const BLEDevice& device) {
        const auto text = device.address();
        uint8_t address[6];
        for (size_t index = 0; index < 6; ++index) {
            address[5 - index] =
                static_cast<uint8_t>(strtoul(text.c_str() + 3 * index, nullptr, 16));
        }
        uint16_t handle = UINT16_MAX;
        for (uint8_t type = 0; type < 4 && handle == UINT16_MAX; ++type) {
            handle = ATT.connectionHandle(type, address);
        }
        return handle;
    }

    FedlingBleLink* next_;
    BLEDevice peer_;
    uint16_t handle_ = 0;
    unsigned long heard_at_ = 0;
    uint8_t inbox_[1024];  // Each packet follows its length.
    size_t inbox_bytes_ = 0;
};

/// Advertises, and serves one central. This suits a worker. ArduinoBLE sends a notification to
/// every connected peer, so a board should have no other BLE link beside this.
class FedlingBlePeripheral final : public FedlingBleLink {
public:
    /// `name` is what a scan shows, and is borrowed. Returns false if the radio does not start.
    bool begin(const char* name) {
        if (!start_radio()) return false;
        service_.addCharacteristic(written_);
        service_.addCharacteristic(notified_);
        written_.setEventHandler(BLEWritten, on_packet);
        BLE.addService(service_);
        BLE.setAdvertisedService(service_);
        BLE.setDeviceName(name);
        BLE.setLocalName(name);
        BLE.setConnectionInterval(6, 12);  // 7.5 to 15 ms: each one carries only a few packets.
        return true;
    }

private:
    void search() override {
        if (!is_searching_) is_searching_ = BLE.advertise() != 0;
        const BLEDevice central = BLE.central();
        if (central) adopt(central);
    }
    void stop_searching() override { BLE.stopAdvertise(); }
    bool is_ready() override { return notified_.subscribed(); }
    BLECharacteristic& outgoing() override { return notified_; }

    BLEService service_{FEDLING_GATT_SERVICE};
    BLECharacteristic written_{FEDLING_GATT_WRITE, BLEWriteWithoutResponse,
                               FEDLING_GATT_PACKET_BYTES};
    BLECharacteristic notified_{FEDLING_GATT_NOTIFY, BLENotify, FEDLING_GATT_PACKET_BYTES};
};

/// Finds one peripheral, and connects to it. A leader has one of these for each worker.
class FedlingBleCentral final : public FedlingBleLink {
public:
    /// With a `name`, which is borrowed, it takes no other peer. Returns false if the radio does
    /// not start.
    bool begin(const char* name = nullptr) {
        name_ = name;
        next_central_ = first_central();
        first_central() = this;
        return start_radio();
    }

private:
    static FedlingBleCentral*& first_central() {
        static FedlingBleCentral* link = nullptr;
        return link;
    }

    /// All links share one scan, and whichever polls it passes on what it finds.
    void search() override {
        is_searching_ = true;
        if (!is_scanning()) is_scanning() = BLE.scanForUuid(FEDLING_GATT_SERVICE) != 0;
        BLEDevice found = BLE.available();
        if (!found) return;
        for (FedlingBleCentral* link = first_central(); link != nullptr;
             link = link->next_central_) {
            if (link->is_searching_ && link->wants(found)) return link->connect(found);
        }
    }

    bool wants(const BLEDevice& device) const {
        return name_ == nullptr ||
               strncmp(device.localName().c_str(), name_, FEDLING_GATT_NAME_BYTES) == 0;
    }

    /// ArduinoBLE waits for each of these steps, and polls the other links' packets in meanwhile.
    void connect(BLEDevice& device) {
        stop_searching();
        is_searching_ = false;
        if (!device.connect()) return;
        adopt(device);
        if (!device.discoverService(FEDLING_GATT_SERVICE)) return hang_up();
        // Assigning a characteristic would upset its count of references.
        written_.~BLECharacteristic();
        new (&written_) BLECharacteristic(device.characteristic(FEDLING_GATT_WRITE));
        BLECharacteristic notified = device.characteristic(FEDLING_GATT_NOTIFY);
        notified.setEventHandler(BLEUpdated, on_packet);
        if (!written_ || !notified.subscribe()) hang_up();
    }

    static bool& is_scanning() {
        static bool flag = false;
        return flag;
    }
    void stop_searching() override {
        BLE.stopScan();
        is_scanning() = false;
    }
    bool is_ready() override { return true; }
    BLECharacteristic& outgoing() override { return written_; }

    const char* name_ = nullptr;
    FedlingBleCentral* next_central_ = nullptr;
    BLECharacteristic written_;
};
