// Sends the frames of an OV7670 or OV7675 camera to a PC, which saves them as one class's images:
//     fedling capture --connect serial:///dev/ttyACM0 --out photos --label cat --count 50
// It needs the library Arduino_OV767X.

#include <Arduino_OV767X.h>
#include <Fedling.h>

uint8_t pixels[120 * 160 * 2];
const fedling_frame frame = {pixels, 120, 160, FEDLING_PIXELS_RGB565_BIG};

void setup() {
    Serial.begin(115200);
    while (!Camera.begin(QQVGA, RGB565, 1)) {
        Serial.println("the camera does not answer");
        delay(1000);
    }
}

void loop() {
    Camera.readFrame(pixels);
    fedling_send_frame(Serial, frame);
}
