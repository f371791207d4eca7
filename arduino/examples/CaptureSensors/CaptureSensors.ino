// Prints two analogue inputs 50 times a second, for a PC to save as rows of one class:
//     fedling capture --connect serial:///dev/ttyACM0 --out rows.csv --label near --columns left,right
// Any sketch that prints a line of numbers for each reading works as well.

#include <Arduino.h>

unsigned long last_reading = 0;

void setup() {
    Serial.begin(115200);
}

void loop() {
    if (millis() - last_reading < 20) return;
    last_reading = millis();
    Serial.print(static_cast<unsigned long>(analogRead(A0)));
    Serial.print(",");
    Serial.print(static_cast<unsigned long>(analogRead(A1)));
    Serial.println();
}
