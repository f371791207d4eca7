// A stand-in for the parts of ArduinoBLE 2.0 that FedlingBle.h uses, with one peer at the other
// end of `Serial`. stand_in.cpp lists the limits that it keeps.
#pragma once

#include <Arduino.h>

#include <string>

enum { BLEDisconnected = 1, BLEWritten = 3, BLEUpdated = BLEWritten };
enum { BLEWriteWithoutResponse = 0x04, BLENotify = 0x10 };

class BLEDevice;
class BLECharacteristic;
using BLEDeviceEventHandler = void (*)(BLEDevice);
using BLECharacteristicEventHandler = void (*)(BLEDevice, BLECharacteristic);

class BLECharacteristic {
public:
    BLECharacteristic() = default;
    BLECharacteristic(const char* uuid, uint16_t /*properties*/, int /*size*/) : uuid_(uuid) {}
    BLECharacteristic(const BLECharacteristic&) = default;
    /// The real one compiles, and frees its target twice.
    BLECharacteristic& operator=(const BLECharacteristic&) = delete;

    explicit operator bool() const { return !uuid_.empty(); }
    const uint8_t* value() const;
    int valueLength() const;
    int writeValue(const uint8_t* bytes, int size, bool with_response);
    void setEventHandler(int event, BLECharacteristicEventHandler handler);
    bool subscribe();
    bool subscribed();

private:
    std::string uuid_;
};

class BLEService {
public:
    explicit BLEService(const char* /*uuid*/) {}
    void addCharacteristic(BLECharacteristic& /*characteristic*/) {}
};

class BLEDevice {
public:
    explicit BLEDevice(bool is_peer = false) : is_peer_(is_peer) {}

    explicit operator bool() const { return is_peer_; }
    bool operator==(const BLEDevice& other) const { return is_peer_ == other.is_peer_; }
    bool operator!=(const BLEDevice& other) const { return !(*this == other); }
    std::string address() const { return "c4:7f:51:0a:3b:9e"; }
    std::string localName() const;
    bool connect();
    bool disconnect();
    bool discoverService(const char* /*uuid*/) { return true; }
    BLECharacteristic characteristic(const char* uuid) const { return {uuid, 0, 0}; }

private:
    bool is_peer_;
};

class BLELocalDevice {
public:
    int begin() { return 1; }
    void poll();
    void setEventHandler(int event, BLEDeviceEventHandler handler);

    void addService(BLEService& /*service*/) {}
    void setAdvertisedService(const BLEService& /*service*/) {}
    void setConnectionInterval(uint16_t /*least*/, uint16_t /*most*/) {}
    void setDeviceName(const char* /*name*/) {}
    void setLocalName(const char* name);
    int advertise();
    void stopAdvertise();
    BLEDevice central();

    int scanForUuid(const char* uuid);
    void stopScan();
    BLEDevice available();
};

class ATTClass {
public:
    uint16_t connectionHandle(uint8_t address_type, const uint8_t* address) const;
    uint16_t mtu(uint16_t handle) const;
};

class HCIClass {
    friend class BLECharacteristic;
    friend class BLELocalDevice;

    uint8_t _maxPkt = 2;
    uint8_t _pendingPkt = 0;
};

extern BLELocalDevice BLE;
extern ATTClass ATT;
extern HCIClass HCI;
