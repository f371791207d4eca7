#include "Fedling.h"

#ifdef ARDUINO_ARCH_NRF52840
namespace {

volatile uint32_t& generator(uint32_t offset) {
    return *reinterpret_cast<volatile uint32_t*>(0x4000D000 + offset);
}

}  // namespace

__attribute__((weak)) bool fedling_board_entropy(uint8_t* bytes, size_t size) {
    constexpr uint32_t start = 0x000, stop = 0x004, ready = 0x100, config = 0x504, value = 0x508;
    generator(config) = 1;  // Corrects the bias.
    for (size_t index = 0; index < size; ++index) {
        generator(ready) = 0;
        // The BLE stack shares the generator, and may stop it at any time.
        while (generator(ready) == 0) generator(start) = 1;
        bytes[index] = static_cast<uint8_t>(generator(value));
    }
    generator(stop) = 1;
    return true;
}
#else
__attribute__((weak)) bool fedling_board_entropy(uint8_t* /*bytes*/, size_t /*size*/) {
    return false;
}
#endif

void fedling_print(Print& output, const fedling_event& event) {
    output.print(event.worker);
    if (*event.worker != '\0') output.print(": ");
    switch (event.type) {
        case FEDLING_EVENT_JOINED: output.print("joined"); break;
        case FEDLING_EVENT_PROBLEM: output.print(fedling_status_text(event.status)); break;
        case FEDLING_EVENT_FINISHED: output.print("finished"); break;
        case FEDLING_EVENT_ROUND:
            output.print("round ");
            output.print(static_cast<unsigned long>(event.round));
            output.print(" of ");
            output.print(static_cast<unsigned long>(event.rounds));
            output.print(", loss ");
            output.print(static_cast<double>(event.score.loss), 4);
            break;
    }
    output.println();
}

bool fedling_send_frame(Print& output, const fedling_frame& frame) {
    uint8_t header[FEDLING_FRAME_HEADER_BYTES];
    const size_t size = fedling_frame_header(&frame, header);
    if (size == 0) return false;
    output.write(header, sizeof header);
    output.write(static_cast<const uint8_t*>(frame.pixels), size);
    return true;
}

FedlingLink::FedlingLink(uint16_t packet_bytes, uint16_t buffer_bytes) {
    port.context = this;
    port.send = [](void* link, const uint8_t* bytes, size_t size) {
        return static_cast<FedlingLink*>(link)->send(bytes, size);
    };
    port.receive = [](void* link, uint8_t* buffer, size_t capacity) {
        return static_cast<FedlingLink*>(link)->receive(buffer, capacity);
    };
    port.connection = [](void* link) { return static_cast<FedlingLink*>(link)->connection(); };
    port.packet_bytes = packet_bytes;
    port.buffer_bytes = buffer_bytes;
}

size_t FedlingSerialLink::receive(uint8_t* buffer, size_t capacity) {
    size_t size = 0;
    while (size < capacity && stream_.available() > 0) {
        buffer[size++] = static_cast<uint8_t>(stream_.read());
    }
    return size;
}

FedlingNode::FedlingNode() {
    board_.context = this;
    board_.milliseconds = [](void*) { return static_cast<uint32_t>(millis()); };
    board_.entropy = [](void*, uint8_t* bytes, size_t size) {
        return fedling_board_entropy(bytes, size);
    };
    board_.on_event = [](void* node, const fedling_event* event) {
        static_cast<FedlingNode*>(node)->report(*event);
    };
}

fedling_status FedlingNode::note_start(fedling_status status) {
    if (status != FEDLING_OK) report({FEDLING_EVENT_PROBLEM, status, "", 0, 0, {0, 0, 0}});
    return start_status_ = status;
}

void FedlingNode::report(const fedling_event& event) {
    if (log_ != nullptr) fedling_print(*log_, event);
    if (handler_ != nullptr) handler_(event);
}
