// A worker over Bluetooth Low Energy. It never sees a ramp, and learns to know one from the
// federation. It needs the ArduinoBLE library, and a key of its own beside this file:
//     fedling keygen --out fleet.key
//     fedling keygen --fleet fleet.key --name board-1 --out board-1.key
//     fedling export board-1.key --format c --out worker_key.h
// Its leader is a board that runs BleLeader, or a PC or a Raspberry Pi:
//     fedling leader examples/jobs/waves.json --connect ble:// --key fleet.key --out runs/waves

#include <ArduinoBLE.h>
#include <Fedling.h>
#include <FedlingBle.h>
#include <FedlingWaves.h>

#include "worker_key.h"  // Missing? See above.

FedlingBlePeripheral leader_link;
FedlingWorker<64 * 1024> worker;

// For your own sensor, fill in a fedling_data with a `read` function.
const fedling_data rows = fedling_waves::two_of_three<1>();

void setup() {
    Serial.begin(115200);
    while (!leader_link.begin(worker_key.name)) {
        Serial.println("the radio does not start");
        delay(1000);
    }
    worker.log_to(Serial);
    worker.begin(leader_link, rows, worker_key);
}

// Each poll serves the radio and trains for about 2 ms. Anything else here should be as brief.
void loop() {
    const fedling_status status = worker.poll();
    if (status == FEDLING_BUSY) return;

    leader_link.hang_up();
    if (status == FEDLING_OK) {
        fedling_waves::test(worker, Serial);
    } else {
        Serial.println(fedling_status_text(status));
    }
    delay(10000);
    worker.rejoin();
}
