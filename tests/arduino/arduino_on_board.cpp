// Runs a sketch on one of the boards of examples/firmware, until it has reported on its run. Both
// serial ports are the board's one line, and text goes to its console.

#include <Fedling.h>

#include "board.h"

namespace {

class Line final : public Stream {
public:
    size_t write(const uint8_t* bytes, size_t size) override {
        for (size_t sent = 0; sent < size;) sent += board_send(nullptr, bytes + sent, size - sent);
        return size;
    }
    void print(const char* text) override { board_print(text); }

    int available() override {
        if (!holds_byte_) holds_byte_ = board_receive(nullptr, &byte_, 1) != 0;
        return holds_byte_ ? 1 : 0;
    }
    int read() override {
        if (available() == 0) return -1;
        holds_byte_ = false;
        return byte_;
    }

private:
    uint8_t byte_ = 0;
    bool holds_byte_ = false;
};

Line line;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): Arduino's names.
Stream& Serial = line;
Stream& Serial1 = line;
// NOLINTEND(readability-identifier-naming)

unsigned long millis() {
    return board_milliseconds(nullptr);
}

/// The sketches pause only when a run is over.
void delay(unsigned long /*milliseconds*/) {
    board_exit(0);
}

bool fedling_board_entropy(uint8_t* bytes, size_t size) {
    return board_entropy(nullptr, bytes, size);
}

int main() {
    board_start();
    setup();
    while (true) {
        loop();
        board_sleep(1);
    }
}
