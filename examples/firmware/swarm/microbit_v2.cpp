// The BBC micro:bit v2 and its nRF52833. NOT YET TRIED ON A BOARD: docs/swarm.md lists what this
// was checked against. The chip has its UART, timer, random numbers and flash controller where the
// nRF51 has, so boards/microbit.c serves for those.

#include <algorithm>
#include <array>
#include <cstdint>

#include "port.hpp"

#define CRYSTAL_START REGISTER(0x40000000)
#define CRYSTAL_STARTED REGISTER(0x40000100)
#define RADIO_START_SENDING REGISTER(0x40001000)
#define RADIO_START_RECEIVING REGISTER(0x40001004)
#define RADIO_NEXT_PACKET REGISTER(0x40001008)
#define RADIO_DISABLE REGISTER(0x40001010)
#define RADIO_PACKET_ENDED REGISTER(0x4000110C)
#define RADIO_DISABLED REGISTER(0x40001110)
#define RADIO_SHORTCUTS REGISTER(0x40001200)
#define RADIO_CRC_IS_GOOD REGISTER(0x40001400)
#define RADIO_BUFFER REGISTER(0x40001504)
#define RADIO_FREQUENCY REGISTER(0x40001508)
#define RADIO_POWER REGISTER(0x4000150C)
#define RADIO_MODE REGISTER(0x40001510)
#define RADIO_HEADER_FORMAT REGISTER(0x40001514)
#define RADIO_PACKET_FORMAT REGISTER(0x40001518)
#define RADIO_BASE_ADDRESS REGISTER(0x4000151C)
#define RADIO_ADDRESS_PREFIX REGISTER(0x40001524)
#define RADIO_SEND_ADDRESS REGISTER(0x4000152C)
#define RADIO_RECEIVE_ADDRESSES REGISTER(0x40001530)
#define RADIO_CRC_BYTES REGISTER(0x40001534)
#define RADIO_CRC_POLYNOMIAL REGISTER(0x40001538)
#define RADIO_CRC_START REGISTER(0x4000153C)
#define RADIO_WHITENING_START REGISTER(0x40001554)
#define UART_SEND_PIN REGISTER(0x4000250C)
#define UART_BAUD_RATE REGISTER(0x40002524)

namespace port {
namespace {

using namespace fedling;
using namespace fedling::swarm;

struct Pin {
    enum Mode : std::uint16_t {
        input = 0,
        pulled_up_input = 3 << 2,
        output = 1,
        strong_output = 1 | 3 << 8,
    };

    std::uintptr_t bank;
    std::uintptr_t number;

    [[nodiscard]] std::uintptr_t base() const { return 0x50000000 + 0x300 * bank; }
    void configure(Mode mode) const { REGISTER(base() + 0x700 + 4 * number) = mode; }
    void set(bool is_high) const { REGISTER(base() + (is_high ? 0x508 : 0x50C)) = 1U << number; }
    [[nodiscard]] bool is_low() const { return (REGISTER(base() + 0x510) >> number & 1) == 0; }
};

/// An LED is lit while its row is high and its column is low.
constexpr std::array<Pin, 5> rows{{{0, 21}, {0, 22}, {0, 15}, {0, 24}, {0, 19}}};
constexpr std::array<Pin, 5> columns{{{0, 28}, {0, 11}, {0, 31}, {1, 5}, {0, 30}}};
constexpr Pin button_a_pin{0, 14};
constexpr Pin button_b_pin{0, 23};
constexpr Pin ring_1_pin{0, 3};
constexpr Pin logo_pin{1, 4};
constexpr Pin serial_pin{0, 6};

/// Longer than a button bounces.
constexpr Milliseconds contacts_gap = 25;
constexpr Milliseconds row_time = 2;

/// The radio reads and writes this by itself.
struct {
    std::uint8_t length;
    Packet packet;
} on_air;

/// Keeps the compiler from moving its use of `on_air` past the radio's.
void hand_over_buffer() {
    __asm__ volatile("" ::: "memory");
}

void start_receiving() {
    RADIO_PACKET_ENDED = 0;
    RADIO_START_RECEIVING = 1;
}

void stop_radio() {
    RADIO_DISABLED = 0;
    RADIO_DISABLE = 1;
    while (RADIO_DISABLED == 0) continue;
}

void start_radio() {
    CRYSTAL_STARTED = 0;
    CRYSTAL_START = 1;
    while (CRYSTAL_STARTED == 0) continue;

    RADIO_FREQUENCY = 50;     // 2450 MHz, between Wi-Fi's channels 6 and 11.
    RADIO_POWER = 0;          // 0 dBm.
    RADIO_MODE = 1;           // 2 Mbit/s: short packets collide less.
    RADIO_HEADER_FORMAT = 8;  // A length of 8 bits.
    // The longest packet, a base address of 4 bytes, and whitening.
    RADIO_PACKET_FORMAT = std::uint32_t{sizeof(Packet)} | 4U << 16 | 1U << 25;
    RADIO_BASE_ADDRESS = 0x46646C67;
    RADIO_ADDRESS_PREFIX = 0xD3;
    RADIO_SEND_ADDRESS = 0;
    RADIO_RECEIVE_ADDRESSES = 1;
    RADIO_CRC_BYTES = 2;
    RADIO_CRC_POLYNOMIAL = 0x11021;
    RADIO_CRC_START = 0xFFFF;
    RADIO_WHITENING_START = 0x18;
    RADIO_BUFFER = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&on_air));
    RADIO_SHORTCUTS = 1;  // Once it has warmed up, it starts on a packet.
    start_receiving();
}

std::optional<Packet> receive() {
    if (RADIO_PACKET_ENDED == 0) return std::nullopt;
    hand_over_buffer();
    std::optional<Packet> packet;
    if (RADIO_CRC_IS_GOOD != 0 && on_air.length == sizeof(Packet)) packet = on_air.packet;
    hand_over_buffer();
    RADIO_PACKET_ENDED = 0;
    RADIO_NEXT_PACKET = 1;
    return packet;
}

/// The logo charges through 10 megohms, and a finger slows that. The quickest charge so far stands
/// for no finger, so it needs no calibration.
bool is_logo_touched() {
    static std::uint32_t quickest = 10'000;  // In turns of the loop: a few milliseconds.
    const std::uint32_t limit = quickest + quickest / 2 + 10;
    logo_pin.configure(Pin::input);
    std::uint32_t turns = 0;
    while (turns < limit && logo_pin.is_low()) ++turns;
    logo_pin.configure(Pin::output);  // Empties it for next time.
    quickest = std::min(quickest, turns);
    return turns == limit;
}

Contacts read_contacts() {
    return (button_a_pin.is_low() ? button_a : 0) | (button_b_pin.is_low() ? button_b : 0) |
           (ring_1_pin.is_low() ? pin_1 : 0) | (is_logo_touched() ? logo : 0);
}

}  // namespace

void start() {
    for (const Pin& pin : rows) pin.configure(Pin::strong_output);
    for (const Pin& pin : columns) pin.configure(Pin::strong_output);
    button_a_pin.configure(Pin::input);  // The board pulls both up.
    button_b_pin.configure(Pin::input);
    // The board's own pull-up is so weak that a hand on the ring would count as a ground.
    ring_1_pin.configure(Pin::pulled_up_input);
    logo_pin.configure(Pin::output);

    // The UART takes its pin only while it is off.
    serial_pin.set(true);
    serial_pin.configure(Pin::output);
    UART_SEND_PIN = static_cast<std::uint32_t>(serial_pin.number);
    UART_BAUD_RATE = 0x01D7E000;  // 115,200.
    board_start();
    start_radio();
}

Input poll(Instant now) {
    static Instant read_at = contacts_gap;
    Input input{.packet = receive()};
    if (now >= read_at) {
        input.contacts = read_contacts();
        read_at = now + contacts_gap;
    }
    return input;
}

void broadcast(const Packet& packet) {
    stop_radio();
    hand_over_buffer();
    on_air = {sizeof packet, packet};
    hand_over_buffer();
    RADIO_PACKET_ENDED = 0;
    RADIO_START_SENDING = 1;
    while (RADIO_PACKET_ENDED == 0) continue;
    stop_radio();
    start_receiving();
}

void show(const Node& node, Instant now) {
    static Instant next_row_at = 0;
    static std::size_t row = 0;
    if (now < next_row_at) return;
    next_row_at = now + row_time;

    rows[row].set(false);
    row = (row + 1) % rows.size();
    Screen lit = node.screen(now) >> (5 * row);
    for (const Pin& column : columns) {
        column.set((lit & 1) == 0);
        lit >>= 1;
    }
    rows[row].set(true);
}

std::size_t send_to_pc(Bytes bytes) {
    return board_send(nullptr, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace port
