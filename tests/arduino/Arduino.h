// A stand-in for the parts of Arduino's core that the library and its sketches use. The test that
// links it defines the clock and the serial ports; arduino_on_board.cpp does so for a board.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

void setup();
void loop();
unsigned long millis();
void delay(unsigned long milliseconds);

// NOLINTBEGIN(readability-identifier-naming): Arduino's names.
constexpr int A0 = 14;
constexpr int A1 = 15;
inline int analogRead(int pin) {
    return 10 * pin;
}
// NOLINTEND(readability-identifier-naming)

class Print {
public:
    virtual size_t write(const uint8_t* bytes, size_t size) = 0;

    /// All text ends up here.
    virtual void print(const char* text) {
        write(reinterpret_cast<const uint8_t*>(text), strlen(text));
    }
    void print(unsigned long number) {
        if (number >= 10) print(number / 10);
        const char digit[] = {static_cast<char>('0' + number % 10), '\0'};
        print(digit);
    }
    /// For a number that is not negative.
    void print(double number, int decimals) {
        for (int place = 0; place <= decimals; ++place) {
            if (place == 1) print(".");
            const auto whole = static_cast<unsigned long>(number);
            print(whole);
            number = (number - static_cast<double>(whole)) * 10;
        }
    }
    void println(const char* text = "") {
        print(text);
        print("\r\n");
    }

protected:
    ~Print() = default;
};

class Stream : public Print {
public:
    void begin(unsigned long /*baud*/) {}
    virtual int available() = 0;
    virtual int read() = 0;

protected:
    ~Stream() = default;
};

// NOLINTBEGIN(readability-identifier-naming): Arduino's names.
extern Stream& Serial;
extern Stream& Serial1;
// NOLINTEND(readability-identifier-naming)
